import java.util.LinkedHashMap;
import java.util.Map;

/** A login service. The argument is the most sessions to keep, and 0 means that none is ever evicted. */
public class Sessions {
  public static void main(String[] args) throws Exception {
    int limit = Integer.parseInt(args[0]);
    Map<Long, byte[]> sessions = new LinkedHashMap<>() {
      @Override
      protected boolean removeEldestEntry(Map.Entry<Long, byte[]> eldest) {
        return limit > 0 && size() > limit;
      }
    };
    Service.serve(14, 3000, id -> {
      sessions.put(id, new byte[4000]);
      Service.render(40);
    });
  }
}
