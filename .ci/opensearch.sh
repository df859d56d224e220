# Source this, then `start_opensearch PREFIX` with a conda prefix that has OpenSearch.
# The server takes free ports of loopback, and stops when the shell ends. The tests read its address.

start_opensearch() {
    local prefix=$1 as_user=() home
    opensearch_folder=$(mktemp -d /tmp/opensearch.XXXXXX)
    chmod 755 "$opensearch_folder"
    home=$opensearch_folder/home
    mkdir -p "$home/logs"
    cp -r "$prefix/libexec/opensearch/config" "$home"
    # The stock options write logs inside the installation.
    sed -i -e "s|logs/|$home/logs/|" -e "s|Path=data|Path=$home|" "$home/config/jvm.options"
    mkdir -p "$prefix/libexec/opensearch/"{plugins,extensions}
    if [ "$(id -u)" = 0 ]; then  # OpenSearch refuses to run as root.
        as_user=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)
        chown -R nobody "$home"
        if ! "${as_user[@]}" test -x "$prefix/libexec/opensearch/bin/opensearch"; then
            cp -a "$prefix" "$opensearch_folder/prefix"
            prefix=$opensearch_folder/prefix
            chmod -R a+rX "$prefix"
        fi
    fi
    (
        cd "$home"
        export OPENSEARCH_JAVA_HOME=$prefix/lib/jvm OPENSEARCH_PATH_CONF=$home/config OPENSEARCH_TMPDIR=$home
        export OPENSEARCH_JAVA_OPTS='-Xms384m -Xmx384m -XX:TieredStopAtLevel=1' TMPDIR=$home
        exec "${as_user[@]}" "$prefix/libexec/opensearch/bin/opensearch" \
            -Ediscovery.type=single-node -Enetwork.host=127.0.0.1 -Ehttp.port=0 -Etransport.port=0 \
            -Enode.portsfile=true -Epath.data="$home/data" -Epath.logs="$home/logs" \
            -Ecluster.routing.allocation.disk.threshold_enabled=false
    ) >"$opensearch_folder/log" 2>&1 &
    opensearch_pid=$!
    trap stop_opensearch EXIT
    for _ in $(seq 180); do
        if grep -q '\] started$' "$opensearch_folder/log"; then
            export LATTICE_IE_TEST_OPENSEARCH=http://$(head -n 1 "$home/logs/http.ports")
            return
        fi
        kill -0 "$opensearch_pid" 2>/dev/null || break
        sleep 1
    done
    cat "$opensearch_folder/log" >&2
    return 1
}

stop_opensearch() {
    kill "$opensearch_pid" 2>/dev/null || true
    wait "$opensearch_pid" || true
    rm -rf "$opensearch_folder"
}
