import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import javax.lang.model.element.*;
import javax.lang.model.type.ArrayType;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.util.ElementFilter;
import javax.lang.model.util.Types;
import javax.tools.ToolProvider;
import com.sun.source.util.JavacTask;

/**
 * Writes the table of the running JDK's API that {@code glossator/java/jdk_api.py} reads and
 * describes: {@code java scripts/ListJdkApi.java src/glossator/data/jdk_api.zip}.
 */
public final class ListJdkApi {
  private static final String FORMAT_VERSION = "1";

  private final Types types;
  private final Map<String, Map<String, String>> linesByPackage = new TreeMap<>();

  private ListJdkApi(Types types) {
    this.types = types;
  }

  public static void main(String[] arguments) throws IOException {
    var options = List.of("--add-modules", "ALL-SYSTEM", "-proc:none");
    var compiler = ToolProvider.getSystemJavaCompiler();
    var task = (JavacTask) compiler.getTask(null, null, null, options, List.of("java.lang.Object"), null);
    var table = new ListJdkApi(task.getTypes());
    task.getElements().getTypeElement("java.lang.Object"); // Initializes the module graph.
    for (ModuleElement module : task.getElements().getAllModuleElements()) {
      for (var export : ElementFilter.exportsIn(module.getDirectives())) {
        if (export.getTargetModules() == null) {
          table.addVisibleTypes(export.getPackage());
        }
      }
    }
    table.writeArchive(Path.of(arguments[0]));
  }

  private void addVisibleTypes(Element container) {
    for (TypeElement type : ElementFilter.typesIn(container.getEnclosedElements())) {
      if (isVisible(type)) {
        addType(type);
      }
    }
  }

  /** Adds {@code type}, its member types, and its supertypes whatever their visibility. */
  private void addType(TypeElement type) {
    Element owner = type;
    while (owner.getKind() != ElementKind.PACKAGE) {
      owner = owner.getEnclosingElement();
    }
    String packageName = owner.toString();
    String name = type.toString().substring(packageName.length() + 1);
    var lines = linesByPackage.computeIfAbsent(packageName, key -> new TreeMap<>());
    if (lines.containsKey(name)) {
      return;
    }
    var supertypes = new ArrayList<TypeMirror>(type.getInterfaces());
    if (type.getSuperclass().getKind() != TypeKind.NONE) {
      supertypes.addFirst(type.getSuperclass());
    }
    var members = type.getEnclosedElements().stream().filter(ListJdkApi::isVisible).toList();
    lines.put(name, String.join("\t",
        name,
        type.getKind().isInterface() ? "interface" : "class",
        joinItems(supertypes, " ", supertype -> types.erasure(supertype).toString()),
        joinItems(ElementFilter.fieldsIn(members), " ",
            field -> field.getSimpleName() + (field.getConstantValue() == null ? "" : "=")),
        joinItems(ElementFilter.constructorsIn(members), " ", this::formatExecutable),
        joinItems(ElementFilter.methodsIn(members), " ", this::formatExecutable)));
    supertypes.forEach(supertype -> addType((TypeElement) types.asElement(supertype)));
    addVisibleTypes(type);
  }

  private String formatExecutable(ExecutableElement method) {
    return String.join(":",
        method.getSimpleName(),
        method.getModifiers().contains(Modifier.STATIC) ? "static" : "",
        joinItems(method.getParameters(), ",", parameter -> formatType(parameter.asType())),
        joinItems(method.getThrownTypes(), ",", thrown -> types.erasure(thrown).toString()));
  }

  private String formatType(TypeMirror type) {
    if (type instanceof ArrayType array) {
      return formatType(array.getComponentType()) + "[]";
    }
    return (type.getKind() == TypeKind.TYPEVAR ? "?" : "") + types.erasure(type);
  }

  private void writeArchive(Path path) throws IOException {
    try (var archive = new ZipOutputStream(Files.newOutputStream(path))) {
      archive.setLevel(9);
      archive.setComment("format " + FORMAT_VERSION + ", JDK " + Runtime.version().feature());
      for (var lines : linesByPackage.entrySet()) {
        var entry = new ZipEntry(lines.getKey());
        entry.setTimeLocal(LocalDateTime.of(2000, 1, 1, 0, 0)); // Keeps the output reproducible.
        archive.putNextEntry(entry);
        archive.write(String.join("\n", lines.getValue().values()).getBytes());
      }
    }
  }

  private static boolean isVisible(Element element) {
    var modifiers = element.getModifiers();
    return modifiers.contains(Modifier.PUBLIC) || modifiers.contains(Modifier.PROTECTED);
  }

  private static <T> String joinItems(
      List<? extends T> items, String separator, Function<T, String> format) {
    return items.stream().map(format).collect(Collectors.joining(separator));
  }
}
