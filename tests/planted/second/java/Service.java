import java.util.function.LongConsumer;

/** Calls a request handler at a steady rate, as a load generator would. */
final class Service {
  static volatile Object response;

  static void serve(int seconds, int perSecond, LongConsumer handler) throws InterruptedException {
    long start = System.nanoTime();
    for (long id = 0; System.nanoTime() - start < seconds * 1_000_000_000L; id++) {
      handler.accept(id);
      long ahead = start + id * 1_000_000_000L / perSecond - System.nanoTime();
      if (ahead > 2_000_000) Thread.sleep(ahead / 1_000_000);
    }
  }

  /** Makes the short-lived garbage of one response. */
  static void render(int kilobytes) {
    for (int i = 0; i < kilobytes; i++) response = new byte[1008];
  }
}
