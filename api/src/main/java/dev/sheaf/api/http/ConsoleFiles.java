package dev.sheaf.api.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.value.Sha256;
import io.javalin.config.JavalinConfig;
import io.javalin.http.staticfiles.Location;
import io.javalin.http.staticfiles.StaticFileConfig;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Base64;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.webjars.WebJarVersionLocator;

/**
 * The console's static files, and the libraries that the import map in {@code index.html} names.
 * They hold no data, so they need no key.
 */
final class ConsoleFiles {
  static final HttpRoute PAGE = new HttpRoute("GET", "/", RoutePolicy.ANYONE.withAnyParameters());
  static final HttpRoute FILE = new HttpRoute("GET", "/console/{file}", RoutePolicy.ANYONE);

  private static final String FOLDER = "/dev/sheaf/web";
  private static final Pattern OWN_FILE = Pattern.compile("/|/console/[a-z-]+\\.(js|css|svg)");

  /** A library's path is its WebJar's name, and then a file in that. */
  private static final Pattern LIBRARY = Pattern.compile("(/console/lib/([^/]+))/[^\"]+");

  private static final String IMPORT_MAP = readImportMap();

  /**
   * Nothing from elsewhere, and no string may be parsed as markup. Browsers take an import map only
   * inline, so its hash allows that one element.
   */
  private static final String POLICY =
      ("default-src 'none'; script-src 'self' 'sha256-%s'; style-src 'self'; img-src 'self';"
              + " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
              + " require-trusted-types-for 'script'; trusted-types 'none'")
          .formatted(Base64.getEncoder().encodeToString(Sha256.of(IMPORT_MAP.getBytes(UTF_8))));

  private ConsoleFiles() {}

  static void addTo(JavalinConfig config) {
    config.staticFiles.add(files -> serve(files, FOLDER, OWN_FILE.asMatchPredicate()));
    WebJarVersionLocator webJars = new WebJarVersionLocator();
    for (MatchResult library : LIBRARY.matcher(IMPORT_MAP).results().toList()) {
      String name = library.group(2);
      String version = requireNonNull(webJars.version(name), "The class path lacks " + name);
      String folder =
          "/%s/%s/%s".formatted(WebJarVersionLocator.WEBJARS_PATH_PREFIX, name, version);
      config.staticFiles.add(
          files -> {
            files.hostedPath = library.group(1);
            serve(files, folder, library.group()::equals);
          });
    }
  }

  static HttpRoute routeOf(String path) {
    return path.equals("/") ? PAGE : FILE;
  }

  private static void serve(StaticFileConfig files, String folder, Predicate<String> isServed) {
    files.directory = folder;
    files.location = Location.CLASSPATH;
    files.skipFileFunction = request -> !isServed.test(request.getRequestURI());
    // The jar may lie behind a symbolic link, and no name that is served can leave the folder.
    files.aliasCheck = (path, realPath) -> true;
    files.headers =
        Map.of(
            "Content-Security-Policy",
            POLICY,
            "X-Content-Type-Options",
            "nosniff",
            "Referrer-Policy",
            "no-referrer",
            "Cache-Control",
            "no-cache");
    files.mimeTypes.add("text/html; charset=utf-8", "html");
    files.mimeTypes.add("text/javascript; charset=utf-8", "js");
    files.mimeTypes.add("text/css; charset=utf-8", "css");
  }

  /** The text as a browser hashes it, which is with line feeds whatever the checkout has. */
  private static String readImportMap() {
    try (InputStream page = ConsoleFiles.class.getResourceAsStream(FOLDER + "/index.html")) {
      String html = new String(requireNonNull(page).readAllBytes(), UTF_8).replace("\r\n", "\n");
      int start = html.indexOf('>', html.indexOf("<script type=\"importmap\"")) + 1;
      return html.substring(start, html.indexOf("</script>", start));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
