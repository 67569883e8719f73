import java.util.zip.CRC32;

/** An upload service that checksums bodies of 3 MB. The argument is its buffer size in kilobytes. */
public class Uploads {
  public static void main(String[] args) throws Exception {
    int size = Integer.parseInt(args[0]) * 1024;
    String[] accounts = new String[300_000];
    for (int i = 0; i < accounts.length; i++) accounts[i] = "account " + i;
    Service.serve(8, 400, id -> {
      CRC32 checksum = new CRC32();
      for (int done = 0; done < 3072 * 1024; done += size) {
        byte[] buffer = new byte[size];
        Service.response = buffer;
        checksum.update(buffer);
      }
      Service.response = accounts[(int) id] + checksum.getValue();
    });
  }
}
