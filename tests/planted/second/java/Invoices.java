import java.util.TreeMap;

/** An invoice printer. With the argument `tidy`, it asks for a collection after every batch. */
public class Invoices {
  public static void main(String[] args) throws Exception {
    boolean tidy = args[0].equals("tidy");
    TreeMap<Integer, String> customers = new TreeMap<>();
    for (int i = 0; i < 150_000; i++) customers.put(i, "customer " + i);
    Service.serve(8, 1000, id -> {
      Service.response = customers.get((int) id);
      Service.render(150);
      if (tidy && id % 200 == 199) System.gc();
    });
  }
}
