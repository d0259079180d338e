import pytest

from semwire import samples
from semwire.errors import InvalidInputError
from semwire.facts import Fact, Relation
from semwire.files import Pair, read_aliases, read_facts, read_groups, read_names, read_pairs


def test_one_fact_a_line(saved):
    text = 'crew\tApollo 11\t"Buzz"\r\n\nlonely\nr\ta\t?\t\tb\nr\ta\ta\t\t\n'
    contents = read_facts(saved(text, "train.txt"))
    assert contents.facts == [
        Fact("crew", ("Apollo 11", '"Buzz"')),
        Fact("r", ("a", None, None, "b")),
        Fact("r", ("a", "a")),
    ]
    assert "line 3: skipped, with no entity" in contents.notes[0]
    assert "line 5: ignored the empty cells at the end" in contents.notes[1]


@pytest.mark.parametrize(
    ("text", "name", "complaint"),
    [
        ("a,b\n1,2\n", "a.csv", "name its relation with --relation"),
        ("city\tteam\n" + "Oslo\tReds\n" * 10, "a.tsv", "looks like a header"),
        ("city\tteam\nOslo\tReds\nRome\tBlues\n", "a.tsv", "looks like a header"),
        ("r\ta\n\ta\tb\n", "a.txt", "line 2: the relation, in the first column, is empty"),
        ("r" + "\ta" * 17, "a.txt", "line 1: 17 entities"),
        ("\n", "a.txt", "holds no facts"),
    ],
)
def test_a_file_that_is_not_one_fact_a_line_is_refused(saved, text, name, complaint):
    with pytest.raises(InvalidInputError, match=complaint):
        read_facts(saved(text, name))


def test_quotes_around_every_cell_are_no_part_of_the_names(saved):
    path = saved('"r"\t"Ann ""A"" Lee"\n', "a.tsv")
    assert read_facts(path).facts == [Fact("r", ('Ann "A" Lee',))]
    assert read_pairs(path).pairs == [Pair("r", 'Ann "A" Lee')]


def test_a_few_unrelated_facts_are_not_taken_for_a_table(saved):
    contents = read_facts(saved("born\tAda\tLondon\nwrote\tAlan\tPaper\nran\tBo\tRace\n", "a.tsv"))
    assert len(contents.facts) == 3


@pytest.mark.parametrize(
    ("text", "name", "groups"),
    [
        ("a b  c\nd\te\n\nf\na a b\n", "a.txt", [("a", "b", "c"), ("d", "e"), ("f",), ("a", "b")]),
        ("Ann Lee\tBo\nCy Young\n", "a.txt", [("Ann Lee", "Bo"), ("Cy Young",)]),
        ('Ann Lee,"Bo, Jr",\nCy,Di,Ed\n', "a.csv", [("Ann Lee", "Bo, Jr"), ("Cy", "Di", "Ed")]),
    ],
)
def test_groups(saved, text, name, groups):
    assert read_groups(saved(text, name)).groups == groups


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        ("a\tb\nAnn Lee\tBo, Jr\n", [Pair("a", "b"), Pair("Ann Lee", "Bo, Jr")]),
        ("a b\nb c\n", [Pair("a", "b"), Pair("b", "c")]),
        ("Source,Target\na,b\n", [Pair("a", "b")]),
        ("a\tb\t3\nb\tc\t\t0.5\n", [Pair("a", "b", 3), Pair("b", "c", 1, 0.5)]),
        ("x;y;Confidence\na;b;0.25\n", [Pair("a", "b", 1, 0.25)]),
        ("source,target,weight\na,b,3\n", [Pair("a", "b", 3)]),
        ("a\ta\na\tb\n", [Pair("a", "b")]),
    ],
)
def test_pairs(saved, text, pairs):
    assert read_pairs(saved(text, "pairs.txt")).pairs == pairs


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("a", "expected two names"),
        ("a\tb\tc", "the count 'c'"),
        ("a\tb\t0.5", "the count '0.5'"),
        ("a\tb\tinf", "the count 'inf'"),
        ("a\tb\t1\t7", "the confidence '7'"),
        ("a\tb\t1\t1\t1", "expected two names"),
    ],
)
def test_a_bad_pair_is_refused_by_line(saved, line, complaint):
    with pytest.raises(InvalidInputError, match=f"line 2: {complaint}"):
        read_pairs(saved(f"x\ty\n{line}\n", "pairs.tsv"))


def test_names_are_trimmed_composed_and_distinct(saved):
    assert read_names(saved("\ufeffAnn Lee \r\n\ne\u0301\né\n", "names.txt")) == ["Ann Lee", "é"]


def test_an_alias_has_one_name(saved):
    aliases = read_aliases(saved("EWR\tNewark\tNewark, NJ\n", "a.tsv"))
    assert aliases == {"Newark": "EWR", "Newark, NJ": "EWR"}
    with pytest.raises(InvalidInputError, match="line 2: 'New York' is already an alias of 'JFK'"):
        read_aliases(saved("JFK,New York\nLGA,New York\n"))


def test_the_flights_sample_is_january_split_by_day():
    sample = samples.flights()
    assert (len(sample.known), len(sample.held_out)) == (24_179, 2_670)
    assert sample.roles[Relation("flight", 5)] == ("carrier", "flight", "origin", "dest", "tailnum")
    assert set(sample.aliases.values()) <= {name for fact in sample.known for name in fact.entities}
