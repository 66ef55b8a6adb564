import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.nio.file.*;
import java.util.*;
import javax.lang.model.element.*;
import javax.tools.*;

/** Prints, for each call under a directory, its file, its range and the method that javac selects. */
public class ListCallTargets {
    public static void main(String[] arguments) throws Exception {
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        List<Path> paths = Files.walk(Path.of(arguments[0]))
                .filter(path -> path.toString().endsWith(".java") && !path.endsWith("module-info.java"))
                .toList();
        var files = compiler.getStandardFileManager(null, null, null).getJavaFileObjectsFromPaths(paths);
        var options = List.of("-proc:none", "-XDshould-stop.ifError=FLOW");
        JavacTask task = (JavacTask) compiler.getTask(null, null, diagnostic -> {}, options, null, files);
        var units = task.parse();
        task.analyze();
        Trees trees = Trees.instance(task);
        for (CompilationUnitTree unit : units) {
            new TreePathScanner<Void, Void>() {
                @Override
                public Void visitMethodInvocation(MethodInvocationTree call, Void unused) {
                    printTarget(call);
                    return super.visitMethodInvocation(call, unused);
                }

                @Override
                public Void visitNewClass(NewClassTree call, Void unused) {
                    if (call.getClassBody() == null) printTarget(call);
                    return super.visitNewClass(call, unused);
                }

                private void printTarget(Tree call) {
                    long end = trees.getSourcePositions().getEndPosition(unit, call);
                    if (end < 0 || !(trees.getElement(getCurrentPath()) instanceof ExecutableElement target)) return;
                    var parameters = target.getParameters().stream().map(VariableElement::getSimpleName).toList();
                    var isInProject = trees.getPath(target.getEnclosingElement()) != null;
                    System.out.println(String.join("\t", unit.getSourceFile().getName(), "" + end, "" + isInProject,
                            target.getEnclosingElement() + "#" + target.getSimpleName() + parameters));
                }
            }.scan(unit, null);
        }
    }
}
