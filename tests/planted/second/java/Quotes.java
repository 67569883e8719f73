import java.util.TreeMap;

/** A price feed with a fixed order book. The argument is the number of quotes per second. */
public class Quotes {
  public static void main(String[] args) throws Exception {
    TreeMap<Integer, long[]> book = new TreeMap<>();
    for (int i = 0; i < 400_000; i++) book.put(i, new long[4]);
    Service.serve(8, Integer.parseInt(args[0]), id -> {
      book.get((int) (id % 400_000))[0] = id;
      Service.render(50);
    });
  }
}
