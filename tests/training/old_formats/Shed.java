public class Shed {
  public void openBarn(int size) { work(); }

  public void loadGolk(int size) { work(); }

  public void paintDemFirst(int size) { work(); }

  public void openDorn() { work(); }

  /** Paints the bem. */
  public void paintBem(int size) { work(); }

  public void paintGam(int size) { work(); }
}
