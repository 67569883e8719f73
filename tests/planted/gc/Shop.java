import java.lang.reflect.Proxy;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;

/** A request loop with one planted problem: `java Shop PROBLEM SECONDS CACHE_MIB KIB_PER_MILLISECOND`. */
public class Shop {
    static final List<Object> kept = new ArrayList<>();
    static volatile Object sink;

    public static void main(String[] args) throws Exception {
        String problem = args[0];
        long end = System.nanoTime() + Long.parseLong(args[1]) * 1_000_000_000L;
        byte[][] cache = new byte[Integer.parseInt(args[2]) * 1024][];
        int garbage = Integer.parseInt(args[3]), next = 0;
        // The problem "filling" leaves its cache to fill slowly, which looks like a leak until it is full.
        for (int i = 0; i < cache.length && !problem.equals("filling"); i++) cache[i] = new byte[1000];
        if (problem.equals("safepoints")) spinWithoutSafepoints();
        long start = System.nanoTime();
        for (long tick = 1; System.nanoTime() < end; tick++) {
            for (int i = 0; i < garbage; i++) sink = new byte[1000];
            int replaced = problem.equals("churn") ? garbage / 2 : problem.equals("filling") ? 12 : 2;
            for (int i = 0; i < replaced; i++) cache[next++ % cache.length] = new byte[1000];
            if (problem.equals("leak")) for (int i = 0; i < 7; i++) kept.add(new byte[1000]);
            if (problem.equals("explicit") && tick % 700 == 0) System.gc();
            if (problem.equals("humongous") && tick % 15 == 0) sink = new byte[5 << 20];
            if (problem.equals("bursts") && tick % 500 == 0) holdBurst();
            if (problem.equals("classes")) defineClass();
            // A late program catches up, so that a busy machine does not change its rates.
            if (System.nanoTime() < start + tick * 1_200_000) Thread.sleep(1);
        }
    }

    static void holdBurst() {
        for (int i = 0; i < 45_000; i++) kept.add(new byte[1000]);
        kept.clear();
    }

    static void defineClass() {
        for (int i = 0; i < 6; i++) {
            sink = Proxy.newProxyInstance(new URLClassLoader(new URL[0]), new Class<?>[] {List.class}, (a, b, c) -> null);
        }
    }

    static long mix(int rounds) {
        long sum = 1;
        for (int i = 0; i < rounds; i++) sum = sum * 31 + (sum >>> 7) + i;
        return sum;
    }

    static void spinWithoutSafepoints() {
        for (int i = 0; i < 20_000; i++) sink = mix(1000);
        Thread thread = new Thread(() -> {
            while (true) sink = mix(300_000_000);
        });
        thread.setDaemon(true);
        thread.start();
    }
}
