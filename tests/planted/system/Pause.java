/** Sleeps or computes for two seconds: `java Pause sleep` or `java Pause compute`. */
public class Pause {
    public static void main(String[] arguments) throws Exception {
        for (long end = System.nanoTime() + 2_000_000_000L; System.nanoTime() < end; ) {
            if (arguments[0].equals("sleep")) Thread.sleep(200);
        }
        System.exit(0);
    }
}
