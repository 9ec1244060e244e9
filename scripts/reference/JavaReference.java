import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.ModifiersTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.Trees;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.TreeMap;
import javax.lang.model.element.Modifier;
import javax.tools.ToolProvider;

/**
 * Prints the public API of the sources in some folders, as Markdown. It only parses them, so unlike
 * javadoc it needs no class path. It copies from the source, so every JDK gives the same text.
 */
public record JavaReference(Trees trees, CompilationUnitTree unit, String source) {
  public static void main(String[] folders) throws IOException {
    var paths = new ArrayList<Path>();
    for (var folder : folders)
      try (var walk = Files.walk(Path.of(folder))) {
        walk.filter(path -> path.toString().endsWith(".java")).forEach(paths::add);
      }
    paths.sort(Comparator.comparing(Path::toString));
    var compiler = ToolProvider.getSystemJavaCompiler();
    var files = compiler.getStandardFileManager(null, null, StandardCharsets.UTF_8);
    var sources = files.getJavaFileObjectsFromPaths(paths);
    var task = (JavacTask) compiler.getTask(null, files, null, null, null, sources);

    var packages = new TreeMap<String, String>();
    for (var unit : task.parse()) {
      var source = unit.getSourceFile().getCharContent(false).toString();
      var file = new JavaReference(Trees.instance(task), unit, source);
      for (var tree : unit.getTypeDecls())
        if (tree instanceof ClassTree type && isVisible(type, false)) {
          var entry = "### " + type.getSimpleName() + "\n\n```java\n" + file.describe(type) + "\n```\n\n";
          packages.merge(unit.getPackageName().toString(), entry, String::concat);
        }
    }
    var out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    packages.forEach((name, entries) -> out.print("## " + name + "\n\n" + entries));
  }

  private static boolean isVisible(Tree tree, boolean inInterface) {
    ModifiersTree modifiers;
    if (tree instanceof ClassTree type) modifiers = type.getModifiers();
    else if (tree instanceof MethodTree method) modifiers = method.getModifiers();
    else if (tree instanceof VariableTree field) modifiers = field.getModifiers();
    else return false;
    var flags = modifiers.getFlags();
    if (inInterface) return !flags.contains(Modifier.PRIVATE);
    return flags.contains(Modifier.PUBLIC) || flags.contains(Modifier.PROTECTED);
  }

  private String describe(ClassTree type) {
    var kind = type.getKind();
    var members = new StringBuilder();
    for (var member : type.getMembers()) {
      if (!isVisible(member, kind == Tree.Kind.INTERFACE || kind == Tree.Kind.ANNOTATION_TYPE)) continue;
      var text = describeMember(member, kind == Tree.Kind.ENUM);
      // An enum's constants read better as a list.
      if (text != null) members.append(members.isEmpty() || text.endsWith(",") ? "\n" : "\n\n").append(text);
    }
    // An annotation among the modifiers may have a brace too.
    var header = from(type, source.indexOf('{', Math.max(start(type), end(type.getModifiers()))) + 1);
    var indent = header.substring(0, header.length() - header.stripLeading().length());
    return header + (members.isEmpty() ? "" : members + "\n" + indent) + "}";
  }

  /** Null for a record's compact constructor, whose parameters are in the record's header. */
  private String describeMember(Tree member, boolean inEnum) {
    if (member instanceof ClassTree type) return describe(type);
    if (member instanceof MethodTree method && method.getBody() != null) {
      int body = start(method.getBody());
      boolean compact = !source.substring(start(method), body).contains("(");
      return compact ? null : from(method, body).stripTrailing() + ";";
    }
    var text = from(member, end(member));
    return inEnum && !text.endsWith(";") ? text + "," : text;
  }

  /** From the line on which the declaration or its doc comment begins. */
  private String from(Tree tree, int end) {
    boolean documented = trees.getDocComment(trees.getPath(unit, tree)) != null;
    int start = documented ? source.lastIndexOf("/**", start(tree)) : start(tree);
    var before = source.substring(source.lastIndexOf('\n', start) + 1, start);
    // A short enum has its constants on its own first line.
    return (before.isBlank() ? before : before.replaceFirst("\\S.*", "  ")) + source.substring(start, end);
  }

  private int start(Tree tree) {
    return (int) trees.getSourcePositions().getStartPosition(unit, tree);
  }

  private int end(Tree tree) {
    return (int) trees.getSourcePositions().getEndPosition(unit, tree);
  }
}
