"""The encoding and the line width that a project's build and editor files state."""

from pathlib import Path

import pytest

from glossator import GlossatorError, Location
from glossator.project.encodings import get_codec_name
from glossator.project.line_width import resolve_line_width
from glossator.project.settings import SettingsResolver

PROPERTY = "<project.build.sourceEncoding>{}</project.build.sourceEncoding>"
MS932 = f"<properties>{PROPERTY.format('MS932')}</properties>"
PLUGIN = (
    "<build><plugins><plugin><artifactId>maven-{}-plugin</artifactId>"
    "<configuration><encoding>{}</encoding></configuration></plugin></plugins></build>"
)
PARENT = "<parent><artifactId>{}</artifactId></parent>"
COMPILE_TASK = "tasks.withType(JavaCompile) { options.encoding = 'MS932' }"
#: The second byte of the literal's last character is a backslash.
SOURCE = 'public class Hyo {\n  String title = "一覧表";\n  public int size() { return 1; }\n}\n'


def find_codec(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).write_text(text)
    settings = SettingsResolver().get_file_settings(directory / "module/src/A.java")
    return get_codec_name(settings.codec)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (MS932, "cp932"),
        (f"<name>J&oslash;rn</name>{MS932}", "cp932"),
        (f"<!-- {MS932} -->", "utf-8"),
        (f"<profiles><profile>{MS932}</profile></profiles>", "utf-8"),
        (f"<properties><e>GBK</e>{PROPERTY.format('${e}')}</properties>", "gbk"),
        (f"<properties><e>${{e}}</e>{PROPERTY.format('${e}')}</properties>", "utf-8"),
        (f"<properties>{PROPERTY.format('US-ASCII')}</properties>", "utf-8"),
        (MS932 + PLUGIN.format("compiler", "EUC-KR"), "euc_kr"),
        (MS932 + PLUGIN.format("javadoc", "EUC-KR"), "cp932"),
        ("<unclosed>", "utf-8"),
    ],
)
def test_maven_encoding(tmp_path, body, expected):
    declaration = '<?xml version="1.0" encoding="Shift_JIS"?>'
    pom = f'{declaration}<project xmlns="http://maven.apache.org/POM/4.0.0">{body}</project>'
    assert find_codec(tmp_path, {"module/pom.xml": pom}) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [(PARENT.format("root"), "cp932"), (PARENT.format("other"), "utf-8"), ("", "utf-8")],
)
def test_maven_module_inherits_only_from_its_parent(tmp_path, body, expected):
    parent = f"<project><artifactId>root</artifactId>{MS932}</project>"
    files = {"pom.xml": parent, "module/pom.xml": f"<project>{body}</project>"}
    assert find_codec(tmp_path, files) == expected


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (COMPILE_TASK, "cp932"),
        ('compileJava.options.encoding = "GBK" // not UTF-8', "gbk"),
        ("[compileJava, compileTestJava]*.options*.encoding = 'MS932'", "cp932"),
        ('tasks.withType<JavaCompile>().configureEach {\r\n options.encoding = "GBK"\r\n}', "gbk"),
        ("android {\n compileOptions {\n encoding 'MS932'\n }\n}", "cp932"),
        (f"exclude '**/*.x'\njavadoc {{ options.encoding = 'UTF-8' }}\n{COMPILE_TASK}", "cp932"),
        (f"// {COMPILE_TASK}\n/* {COMPILE_TASK} */", "utf-8"),
        (f"if (isWindows) {{ {COMPILE_TASK} }}", "utf-8"),
        (f"project(':other') {{ {COMPILE_TASK} }}", "utf-8"),
        (f"{COMPILE_TASK}\ncompileJava.options.encoding = 'GBK'", "utf-8"),
        ("compileJava.options.encoding = sourceEncoding", "utf-8"),
    ],
)
def test_gradle_encoding(tmp_path, script, expected):
    assert find_codec(tmp_path, {"module/build.gradle": script}) == expected


@pytest.mark.parametrize(
    ("script", "expected"),
    [(f"subprojects {{ {COMPILE_TASK} }}", "cp932"), (COMPILE_TASK, "utf-8")],
)
def test_gradle_module_inherits_only_from_subprojects(tmp_path, script, expected):
    assert find_codec(tmp_path, {"build.gradle": script, "module/build.gradle.kts": ""}) == expected


def test_unknown_encoding_names_the_build_file_and_settings_override_it(tmp_path):
    pom = f"<project><properties>{PROPERTY.format('klingon')}</properties></project>"
    with pytest.raises(GlossatorError, match=r"pom\.xml: unknown encoding 'klingon'"):
        find_codec(tmp_path, {"pom.xml": pom})
    assert find_codec(tmp_path, {".glossator.toml": 'encoding = "GBK"'}) == "gbk"


@pytest.mark.parametrize(
    ("java_name", "expected"),
    [
        *(("MS932", "cp932"), ("Windows-31J", "cp932"), ("SJIS", "shift_jis")),
        *(("x-windows-949", "cp949"), ("MS874", "cp874"), ("x-MacRoman", "mac-roman")),
        *(("ISO8859_1", "iso8859-1"), ("Cp1252", "cp1252"), ("x-IBM737", "cp737")),
    ],
)
def test_java_charset_names(java_name, expected):
    assert get_codec_name(java_name) == expected


def test_commands_read_a_file_in_the_encoding_of_its_build(glossator, run, tmp_path):
    path = tmp_path / "Hyo.java"
    path.write_bytes(SOURCE.encode("cp932"))
    (tmp_path / "pom.xml").write_text(f"<project>{MS932}</project>")
    assert run("check", path).returncode == 1
    [explanation] = glossator.explain_locations([Location(path, 3)], min_confidence=0)
    assert explanation.comment.name == "size"
    [result] = glossator.annotate_files(path, min_confidence=0)
    result.write()
    assert path.read_text("cp932").count("/**") == 2
    assert "一覧表" in path.read_text("cp932")


def test_editorconfig_allows_indented_comments_and_stops_at_root(tmp_path):
    inner = "  ; inner\nroot = true\n[*.java]\n  # house style\n  max_line_length = 60\n"
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner/.editorconfig").write_text(inner)
    (tmp_path / ".editorconfig").write_text("[*]\n\t# outer\nmax_line_length = 70\n")
    widths = [
        resolve_line_width(None, Path(tmp_path, name))
        for name in ("inner/A.java", "inner/a", "b/a")
    ]
    assert widths == [60, 100, 70]
