import gzip

import pytest

from lattice_ie import LatticeIEError
from lattice_ie.formats.stories import StorySpan, TopicDocument, read_boundaries, read_topic_documents


@pytest.mark.parametrize(
    "text",
    [
        "a news 0 12.5\nb news 10 30\n",
        "\ufeffstory recording start end\r\n\r\na  news\t0 12.5 \r\n# remark\r\nb news 10 30",
        "a\tnews\t0\t12.5\t\nb\tnews\t10\t30\t\n",
        '"a", "news", 0, 12.5\nb,news,10,30\n,,,\n',
        "a;news;0;12,5\nb;news;10;30\n",
        "Show,Story,Title,Start,End\nnews,a,One,0,12.5\nnews,b,Two,10,30\n",
        '{"story":"a","show":"news","start":0,"end":12.5}\n{"story":"b","recording":"news","start":10,"end":30}',
    ],
)
def test_boundaries_as_people_save_them(write, text):
    assert read_boundaries(write("b.txt", text)) == [
        StorySpan("a", "news", 0, 12.5),
        StorySpan("b", "news", 10, 30),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a n 0 1\nb n 5 4", "line 2 ends at 4, before its start at 5"),
        ("a n 0 1\na m 0 1\na n 1 2", "line 3 has a second story a in n"),
        ("a n 0 1\nb n one two", "line 2 has the start 'one'"),
        ("a n 0:10 0:20", "line 1 has the start '0:10'"),
        ("a n 0 nan", "line 1 has the end 'nan'"),
        ("a 0 1", "line 1 is not `story recording start end`"),
        ('{"story":"a","recording":"n","start":null,"end":null}', 'line 1 has no "start" time'),
        ("\n", "holds no stories"),
    ],
)
def test_bad_boundaries_name_the_line(write, text, cause):
    with pytest.raises(LatticeIEError, match=cause):
        read_boundaries(write("b.txt", text))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "d.jsonl.gz",
            '{"id":7,"title":"Oil","text":"Up, up","topics":["crude","ship"],"label":1,"date":"1987"}\n'
            '{"id":"b","text":"Hello","topic":null}\n',
        ),
        ("d.csv", '\ufeffID,Title,Text,Label,Date\r\n7,Oil,"Up, up",crude| ship,1987\r\n\r\nb,,Hello,,\r\n'),
        ("d.csv", "id,title,text,topics,date\n7,Oil,\"Up, up\",\"['crude', 'ship']\",1987\nb,,Hello,[],\n"),
        ("d.tsv", "id\ttitle\ttext\tcategory\tdate\n7\tOil\tUp, up\tcrude;ship\t1987\nb\t\tHello\t\t\n"),
    ],
)
def test_documents(write, name, text):
    path = write(name, gzip.compress(text.encode()) if name.endswith(".gz") else text)
    assert read_topic_documents(path) == [
        TopicDocument("7", "Oil\nUp, up", ["crude", "ship"]),
        TopicDocument("b", "Hello", []),
    ]


def test_a_long_document_fits_in_a_cell(write):
    (document,) = read_topic_documents(write("d.csv", f"text,topic\n{'word ' * 50_000},x\n"))
    assert (document.id, len(document.text), document.topics) == ("2", 249_999, ["x"])


def test_topics_may_be_absent_only_where_they_are_not_needed(write):
    path = write("d.jsonl", '{"text":"a"}\n')
    assert read_topic_documents(path, needs_topics=False) == [TopicDocument("1", "a", [])]
    with pytest.raises(LatticeIEError, match='line 1 has no "topics"'):
        read_topic_documents(path)
    with pytest.raises(LatticeIEError, match='a column named "text"'):
        read_topic_documents(write("d.csv", "body,topic\na,b\n"))


def test_a_comma_outside_quotes_does_not_make_a_topic_of_the_text(write):
    with pytest.raises(LatticeIEError, match="line 3 has more cells than the header"):
        read_topic_documents(write("d.csv", ",text,topic\n0,Gold fell,gold,\n1,Oil rose, again,crude\n"))
