/** A search service that builds each new index beside the old one, which leaves G1 no room to copy into. */
public class Reindex {
  static byte[][] index;

  public static void main(String[] args) throws Exception {
    Service.serve(8, 1000, id -> {
      Service.render(30);
      if (id % 500 != 0) return;
      byte[][] next = new byte[60_000][];
      for (int i = 0; i < next.length; i++) next[i] = new byte[1000];
      index = next;
    });
  }
}
