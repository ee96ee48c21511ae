import resource
from pathlib import Path

import pytest

from compoundry.errors import InputError
from compoundry.workflow.bundle import PRESETS
from compoundry.workflow.config_file import load_config
from compoundry.workflow.session import make_plan

CONFIG = """\
name: x
languages:
  en: {corpus: en.txt, compounds: en.tsv}
anchors: anchors.tsv
crosslingual: {train_on: en}
"""


def load_config_text(directory, text):
    (directory / "config.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_config([str(directory / "config.yaml")])


@pytest.mark.parametrize("preset", PRESETS)
def test_each_preset_is_valid(preset):
    assert load_config([str(PRESETS[preset])]).name == preset


def test_config_with_bom_crlf_and_comments(tmp_path):
    text = CONFIG + "word2vec:\n  sample: 1e-4  # für später\n"
    assert load_config_text(tmp_path, text).word2vec.sample == 0.0001
    assert load_config_text(tmp_path, text.replace("\n", "\r\n").encode("utf-8-sig")) == load_config_text(
        tmp_path, text
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("  en:", "  no:", "line 2.*Put it in quotes: 'no'"),
        ("corpus:", "corpsu:", "line 3.*Did you mean `corpus`"),
        ("anchors:", "Anchors:", "line 4.*Did you mean `anchors`"),
        ("train_on: en", "train_on: fr", "must be one of the languages: en"),
        (
            "train_on: en",
            "train_on: en, folds: 1",
            "line 5: `crosslingual.folds`.*greater than or equal to 2",
        ),
        ("  en:", "\ten:", "line 3.*Indent with spaces"),
        ("name: x", "name:\u00a0x", "line 1: has a no-break space"),
        ("  en:", "\u00a0\u00a0en:", "line 3: has a no-break space"),
        ("name: x", "name:", "line 1: `name`: has no value"),
        ("name: x", "name: x\nname: y", "line 2: `name` is set twice"),
        ("name: x", "name: ../lists", "line 1: `name`: must be up to 64 unaccented letters"),
        (
            "corpus: en.txt",
            f"corpus: {{url: 'https://a/{{shard}}', shards: 2, sha256: {'a' * 64}}}",
            "one `sha256`",
        ),
        ("name: x", "name: published", "kept for `publish`"),
        ("  en:", "  e$(n):", "languages"),
        (
            "crosslingual: {train_on: en}",
            "crosslingual: {train_on: en}\nplausibility:",
            "line 6.*indented below",
        ),
        ("name: x", "name: x\nword2vec: {dimensions: 1000000}", "line 2.*less than or equal to 2000"),
    ],
)
def test_config_error_names_line_and_fix(tmp_path, old, new, message):
    with pytest.raises(InputError, match=f"config.yaml.*{message}"):
        load_config_text(tmp_path, CONFIG.replace(old, new))


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 6), ("utf-16", 1)])
def test_config_in_another_encoding_is_rejected_without_advising_a_setting(tmp_path, encoding, line):
    with pytest.raises(InputError, match=rf"line {line}: this is not UTF-8 text. Save it as UTF-8\.$"):
        load_config_text(tmp_path, (CONFIG + "# für später\n").encode(encoding))


@pytest.mark.parametrize("value", ["010", "1:30", "2024-05-01", "2024-13-45", "12"])
def test_unquoted_label_keeps_its_spelling(tmp_path, value):
    anchors = f"\n  path: anchors.tsv\n  where:\n    session: {value}\nseed: 010"
    config = load_config_text(tmp_path, CONFIG.replace("anchors.tsv", anchors))
    assert (config.anchors.where, config.seed) == ({"session": value}, 10)


def test_exponential_yaml_aliases_are_rejected(tmp_path):
    levels = "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12))
    with pytest.raises(InputError, match="more than 100,000 entries"):
        load_config_text(tmp_path, "a0: &a0 x\n" + levels)


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        (["texts/*.txt"], "matches no file"),
        (["demo-data/en.txt", "demo-data/e*.txt"], "twice"),
        (["results/demo/mine.txt"], "which this run overwrites"),
        ([{"path": "demo-data/??.txt", "sha256": "0" * 64}], "3 files, which one `sha256`"),
        (["link/mine.txt"], "which this run overwrites"),
        ([{"path": "demo-data/en.txt", "sha256": "0" * 64}], "its sha256 is"),
    ],
)
def test_inputs_are_checked_before_any_job(unrun_project, monkeypatch, corpus, message):
    monkeypatch.chdir(unrun_project.directory)
    unrun_project.results.mkdir(parents=True)
    (unrun_project.results / "mine.txt").write_text("My text")
    Path("link").symlink_to(unrun_project.results)
    unrun_project.configure(lambda config: config["languages"]["en"].update(corpus=corpus))
    with pytest.raises(InputError, match=message):
        make_plan([])


@pytest.mark.parametrize(
    ("name", "rows", "message"),
    [
        ("anchors", 5_001, "line 5002.*at most 5,000"),
        ("ratings", 30_001, "rated pairs. Keep at most"),
        ("ratings", 10_001, "distinct modifiers and heads"),
    ],
)
def test_lists_past_their_limit_are_refused(unrun_project, monkeypatch, name, rows, message):
    monkeypatch.chdir(unrun_project.directory)
    table = unrun_project.read_input_table(name).sample(rows, replace=True, random_state=0)
    table.iloc[:, 0] = [f"word{index}" for index in range(rows)]
    unrun_project.write_input_table(name, table)
    with pytest.raises(InputError, match=message):
        make_plan([])


def test_model_name_past_its_limit_is_refused(tmp_path):
    with pytest.raises(InputError, match="line 3.*at most 1000 characters"):
        load_config_text(tmp_path, CONFIG.replace("corpus: en.txt", f"encoder: {'a' * 1001}"))


def test_input_error_is_printed_as_one_message(unrun_project):
    (unrun_project.directory / "demo-data" / "de.txt").write_bytes("Gut.\nDie Tür".encode("cp1252"))
    assert unrun_project.run_expecting_error("run", "results/demo/work/vocabulary/de").startswith(
        "demo-data/de.txt, line 2: this is not utf-8 text"
    )
    (unrun_project.directory / "demo-data" / "ratings.tsv").write_text(
        "modifier\thead\trating\na\tb\t1\nb\ta\thigh\n"
    )
    assert unrun_project.run_expecting_error("run") == unrun_project.run_expecting_error("check")
    assert unrun_project.run_expecting_error("check").startswith("demo-data/ratings.tsv, line 3")


def test_a_setting_that_needs_too_much_memory_is_refused(unrun_project):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_AS, (6 * 10**9, 6 * 10**9))

    (unrun_project.directory / "demo-data" / "de.txt").write_text(" ".join(f"w{n}" for n in range(300_000)))
    unrun_project.configure(lambda config: config["word2vec"].update(dimensions=2000, min_count=1))
    assert "need 7.2 GB" in unrun_project.run_expecting_error(
        "run", "results/demo/work/word2vec/de/1", preexec_fn=limit_memory
    )


def test_many_small_files_with_any_names(demo, unrun_project):
    directory = unrun_project.directory / "my {texts} $(touch x) 'ü\"; #"
    directory.mkdir()
    lines = (
        (unrun_project.directory / "demo-data" / "de.txt")
        .read_text(encoding="utf-8")
        .splitlines(keepends=True)
    )
    for start in range(0, len(lines), 8):
        (directory / f"{start:06d} part.txt").write_text("".join(lines[start : start + 8]), encoding="utf-8")
    unrun_project.configure(lambda config: config["languages"]["de"].update(corpus=f"{directory.name}/*.txt"))
    words = "results/demo/work/vocabulary/de/words.arrow"
    unrun_project.run(Path(words).parent)
    assert (unrun_project.directory / words).read_bytes() == (demo.directory / words).read_bytes()
    assert (
        len(list(unrun_project.results.glob("work/shards/de/*"))) == 1
        and not (unrun_project.directory / "x").exists()
    )
