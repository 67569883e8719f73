/** A service with a background simulation whose counted loop has no safepoint poll, so every pause waits for it. */
public class Risk {
  static volatile long result;

  static long simulate(long seed, int steps) {
    for (int i = 0; i < steps; i++) seed = (seed ^ (seed >>> 29)) * 6364136223846793005L + i;
    return seed;
  }

  public static void main(String[] args) throws Exception {
    for (int i = 0; i < 20_000; i++) result = simulate(i, 2000);
    Thread simulation = new Thread(() -> {
      while (true) result = simulate(result, 250_000_000);
    }, "simulation");
    simulation.setDaemon(true);
    simulation.start();
    Service.serve(8, 1000, id -> Service.render(100));
  }
}
