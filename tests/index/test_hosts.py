from lattice_ie.index.hosts import is_loopback


def test_only_this_machine_is_loopback():
    assert all(map(is_loopback, ["localhost", "LocalHost", "127.0.0.1", "::1", "[::1]"]))
    assert not any(map(is_loopback, ["", "0.0.0.0", "localhost.example.org", "127.0.0.1.example.org"]))
