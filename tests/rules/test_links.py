"""Links and facts that cross files, written by `annotate` and checked by javac's doclint."""

import subprocess

import pytest

from glossator.generation.scoring import RULE_CONFIDENCE

SOURCES = {
    "plant/parts/Rate.java": "package plant.parts;\n\npublic class Rate {}\n",
    "plant/parts/Pump.java": """\
package plant.parts;

public class Pump {
  private final String name;

  public Pump(String name) {
    this.name = name;
  }

  public String getName() {
    return name;
  }

  public static <T extends Number> void start(T amount, Rate rate, int[] valves) {
    System.gc();
  }

  public static void start() {
    System.gc();
  }

  public static void pause(long duration) throws InterruptedException {
    Thread.sleep(duration);
  }
}
""",
    "plant/Tank.java": """\
package plant;

import plant.parts.Pump;

HEADERpublic class Tank extends Pump {
  public Tank(String label) {
    super(label);
  }

  public Tank(int size, String... labels) {
    super(labels[size]);
  }

  public Tank(String first, String second) {
    this(1, first);
    System.gc();
  }

  public void fill(int[] levels) {
    fill(levels, true);
  }

  public void fill(int[] levels, boolean fast) {
    System.gc();
  }

  public void rest(long time) throws InterruptedException {
    Pump.pause(time);
  }

  public void open(Integer amount) {
    start(amount, null, new int[0]);
  }

  public void drain() {
    flush();
  }

  void flush() {
    System.gc();
  }
}
""",
}


@pytest.mark.parametrize("header", ["/** A tank. */\n", "/// A tank.\n"], ids=["block", "markdown"])
def test_links_resolve_and_name_only_visible_members(glossator, tmp_path, header):
    for name, source in SOURCES.items():
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source.replace("HEADER", header))
    [result] = glossator.annotate_files(
        tmp_path / "plant/Tank.java", min_confidence=RULE_CONFIDENCE
    )
    annotated = result.annotation.text
    text = " ".join(annotated.replace("///", "").replace(" * ", " ").split())
    assert annotated.count("/**" if header.startswith("///") else "///") == 0
    for expected in (
        "available from {@link #getName()}",
        "{@link #fill(int[], boolean)}",
        "{@link #start(Number, plant.parts.Rate, int[])}",
        "Equivalent to {@link #pause}.",
        "; in milliseconds",
        "May block the calling thread while it sleeps.",
    ):
        assert expected in text
    assert text.count("flush") == 2
    # JDK 17 reads only block comments, whose inline tags are the same.
    if header.startswith("/**"):
        (tmp_path / "plant/Tank.java").write_text(annotated)
        command = ["javac", "-Xdoclint:all,-missing", "-Werror", "-d", "classes", *SOURCES]
        subprocess.run(command, cwd=tmp_path, check=True)
