// With Java 22 or later, and nothing else:
//   java --enable-native-access=ALL-UNNAMED Refund.java PREFIX/lib/libxiyi.so [TEXT [CONFIG_JSON]]
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.PrintStream;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

public class Refund {
  public static void main(String[] args) throws Throwable {
    String text = args.length > 1 ? args[1] : "订单号123456789，商品没收到，申请全额退款";
    var out = new PrintStream(System.out, true, UTF_8);
    try (var analyzer =
        new Analyzer(Path.of(args[0]), "提取用户申请退款的具体原因", args.length > 2 ? args[2] : "{}")) {
      for (Span span : analyzer.extract(text)) {
        out.printf("%s: %s (%.2f)%n", span.type(), span.text(), span.confidence());
      }
    } catch (XiyiException error) {
      System.err.println(error.getMessage());
      System.exit(1);
    }
  }
}

record Span(String type, String text, float confidence, int parent) {}

class XiyiException extends Exception {
  XiyiException(String message) {
    super(message);
  }
}

/** A model and one task. Share it among threads: their texts are batched together. */
class Analyzer implements AutoCloseable {
  // xiyi_result, of which each field but the last two has 8 bytes.
  private static final long TYPE = 0, START_BYTE = 8, END_BYTE = 16, CONFIDENCE = 40, PARENT = 44;
  private static final long RESULT_SIZE = 48;

  private final SymbolLookup library;
  private final MethodHandle analyze, count, at, freeResults;
  private final MemorySegment task, analyzer;

  Analyzer(Path libxiyi, String description, String config) throws Throwable {
    library = SymbolLookup.libraryLookup(libxiyi, Arena.global());
    analyze = function("xiyi_analyze", ADDRESS, ADDRESS, ADDRESS, ADDRESS, JAVA_LONG, ADDRESS, ADDRESS);
    count = function("xiyi_results_count", JAVA_LONG, ADDRESS);
    at = function("xiyi_results_at", ADDRESS, ADDRESS, JAVA_LONG);
    freeResults = function("xiyi_results_free", null, ADDRESS);
    task = make("xiyi_task_from_description", description);
    try {
      analyzer = make("xiyi_analyzer_new", config);
    } catch (XiyiException error) {
      free("xiyi_task_free", task);
      throw error;
    }
  }

  List<Span> extract(String text) throws Throwable {
    byte[] bytes = text.getBytes(UTF_8);
    try (var arena = Arena.ofConfined()) {
      var out = arena.allocate(ADDRESS);
      var copy = arena.allocateFrom(text);
      check(analyze.invoke(analyzer, task, copy, (long) bytes.length, MemorySegment.NULL, out));
      var results = out.get(ADDRESS, 0);
      try {
        var spans = new ArrayList<Span>();
        for (long i = 0, size = (long) count.invoke(results); i < size; ++i) {
          var result = ((MemorySegment) at.invoke(results, i)).reinterpret(RESULT_SIZE);
          // By bytes, since Java's own indices count UTF-16 units and not code points.
          int start = (int) result.get(JAVA_LONG, START_BYTE);
          int end = (int) result.get(JAVA_LONG, END_BYTE);
          spans.add(
              new Span(
                  string(result.get(ADDRESS, TYPE)),
                  new String(bytes, start, end - start, UTF_8),
                  result.get(JAVA_FLOAT, CONFIDENCE),
                  result.get(JAVA_INT, PARENT)));
        }
        return spans;
      } finally {
        freeResults.invoke(results);
      }
    }
  }

  @Override
  public void close() {
    free("xiyi_analyzer_free", analyzer);
    free("xiyi_task_free", task);
  }

  private MethodHandle function(String name, MemoryLayout result, MemoryLayout... arguments) {
    return Linker.nativeLinker()
        .downcallHandle(
            library.find(name).orElseThrow(),
            result == null
                ? FunctionDescriptor.ofVoid(arguments)
                : FunctionDescriptor.of(result, arguments));
  }

  private MemorySegment make(String name, String argument) throws Throwable {
    try (var arena = Arena.ofConfined()) {
      var out = arena.allocate(ADDRESS);
      check(function(name, ADDRESS, ADDRESS, ADDRESS).invoke(arena.allocateFrom(argument), out));
      return out.get(ADDRESS, 0);
    }
  }

  private void free(String name, MemorySegment handle) {
    try {
      function(name, null, ADDRESS).invoke(handle);
    } catch (Throwable impossible) {
      throw new AssertionError(impossible);
    }
  }

  private void check(Object returned) throws Throwable {
    var error = (MemorySegment) returned;
    if (error.equals(MemorySegment.NULL)) return;
    String message =
        string((MemorySegment) function("xiyi_error_message", ADDRESS, ADDRESS).invoke(error));
    free("xiyi_error_free", error);
    throw new XiyiException(message);
  }

  private static String string(MemorySegment pointer) {
    return pointer.reinterpret(Long.MAX_VALUE).getString(0);
  }
}
