import java.io.InputStream;

/** A page renderer that loads its template's class anew for every request, and so keeps filling the metaspace. */
public class Templates {
  static class Loader extends ClassLoader {
    Class<?> define(byte[] code) {
      return defineClass(null, code, 0, code.length);
    }
  }

  public static class Template {
    @Override
    public String toString() {
      return new StringBuilder("<p>").append(hashCode()).append("</p>").toString();
    }
  }

  public static void main(String[] args) throws Exception {
    byte[] code;
    try (InputStream in = Templates.class.getResourceAsStream("Templates$Template.class")) {
      code = in.readAllBytes();
    }
    Service.serve(8, 10_000, id -> {
      try {
        Service.response = new Loader().define(code).getConstructor().newInstance().toString();
      } catch (ReflectiveOperationException e) {
        throw new IllegalStateException(e);
      }
    });
  }
}
