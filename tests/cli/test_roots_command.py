from click.testing import CliRunner

from rasid.cli.main import main


def roots(data):
    return CliRunner().invoke(main, ["roots"], input=data)


def test_each_word_gets_a_line_in_order():
    result = roots("\ufeffالمكتبات\r\n\r\n«يقولون»، Kafka المكتبات".encode())
    assert result.exit_code == 0
    assert result.stdout == "المكتبات\tكتب\nيقولون\tقول\nKafka\tKafka\nالمكتبات\tكتب\n"


def test_no_input_gives_no_output():
    assert (roots(b"").exit_code, roots(b"").stdout) == (0, "")


def test_escape_sequences_do_not_reach_the_terminal():
    assert "\x1b" not in roots(b"\x1b]0;title\x07").stdout


def test_another_encoding_is_named_as_the_cause():
    result = roots("كتاب".encode("cp1256"))
    assert result.exit_code == 1
    assert "not UTF-8" in result.stderr
