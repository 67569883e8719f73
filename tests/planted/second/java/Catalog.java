import java.util.HashMap;
import java.util.Map;

/** A shop that holds its whole catalog in memory. The catalog never grows, but it needs a heap that fits it. */
public class Catalog {
  record Product(String name, byte[] description) {}

  public static void main(String[] args) throws Exception {
    Map<Integer, Product> products = new HashMap<>();
    for (int i = 0; i < 100_000; i++) products.put(i, new Product("product " + i, new byte[900]));
    Service.serve(10, 2000, id -> {
      Service.response = products.get((int) (id % products.size()));
      Service.render(80);
    });
  }
}
