import java.io.*;
import java.lang.reflect.*;
import java.nio.file.NoSuchFileException;
import java.util.*;

/**
 * Calls the subject of each class C0, C1, ... once for each row of the standard input, and prints
 * "OUTCOME|FLAGS" for each call. The rows are "a,b,d,level,closed,s,w", with None for null.
 */
public class Harness {
    static final Set<String> flags = new TreeSet<>();

    /** A side effect that the analysis cannot see. */
    static boolean log(int value) {
        flags.add("effect");
        return value > 0;
    }

    /** Throws the exception that {@code selector} selects, and flags each of its classes. */
    static void raise(int selector) throws Exception {
        Exception exception =
                switch (selector) {
                    case -1 -> new NoSuchFileException("raised");
                    case 0 -> new IOException("raised");
                    case 1 -> new NumberFormatException("raised");
                    default -> new Exception("raised");
                };
        for (Class<?> type = exception.getClass(); type != null; type = type.getSuperclass()) {
            flags.add("raised:" + type.getSimpleName());
        }
        throw exception;
    }

    public static void main(String[] arguments) throws Exception {
        List<String> rows = new BufferedReader(new InputStreamReader(System.in)).lines().toList();
        StringBuilder output = new StringBuilder();
        for (int index = 0; index < Integer.parseInt(arguments[0]); index++) {
            Class<?> type = Class.forName("C" + index);
            Method subject =
                    Arrays.stream(type.getDeclaredMethods())
                            .filter(method -> Modifier.isPublic(method.getModifiers()))
                            .findFirst()
                            .orElseThrow();
            for (String row : rows) {
                flags.clear();
                output.append(call(type, subject, row.split(",", -1))).append('|');
                output.append(String.join(" ", flags)).append('\n');
            }
        }
        System.out.print(output);
    }

    static String call(Class<?> type, Method subject, String[] row) throws Exception {
        Object target = type.getDeclaredConstructor().newInstance();
        flags.add("initial:" + getField(target, "limit").get(target));
        getField(target, "level").set(target, Integer.valueOf(row[3]));
        getField(target, "closed").set(target, Boolean.valueOf(row[4]));
        List<String> list = new ArrayList<>(List.of("element"));
        Object[] arguments = {
            Integer.valueOf(row[0]),
            Integer.valueOf(row[1]),
            Double.valueOf(row[2]),
            row[5].equals("None") ? null : row[5],
            row[6].equals("None") ? null : Integer.valueOf(row[6]),
            list,
            new StringReader("text") {
                @Override
                public void close() {
                    flags.add("reader-closed");
                }
            }
        };
        arguments = Arrays.copyOf(arguments, subject.getParameterCount());
        String before = dumpFields(target);
        try {
            Object result = subject.invoke(target, arguments);
            if (arguments.length == 0) flagResult(target, result, subject.invoke(target));
            if (subject.getReturnType() == void.class) return "returns void";
            return "returns " + (result == target ? "this" : result instanceof int[] ? "[]" : result);
        } catch (InvocationTargetException wrapper) {
            Throwable cause = wrapper.getCause();
            if (String.valueOf(cause.getMessage()).startsWith("Cannot ")) flags.add("implicit");
            return "throws " + cause.getClass().getSimpleName();
        } finally {
            flags.add("level:" + getField(target, "level").get(target));
            if (((List<?>) getField(target, "items").get(target)).isEmpty()) flags.add("cleared");
            if (list.size() != 1) flags.addAll(List.of("mutated", "effect"));
            if (!before.equals(dumpFields(target))) flags.add("effect");
            if (getField(target, "items").get(target) == list) flags.add("kept");
        }
    }

    static void flagResult(Object target, Object result, Object nextResult) throws Exception {
        if (result == nextResult) flags.add("stable");
        else flags.add("fresh");
        for (String name : List.of("items", "key")) {
            Object value = getField(target, name).get(target);
            if (value == result || value == nextResult) flags.remove("fresh");
            if (value == result) flags.add("shared");
            if (Objects.deepEquals(value, result)) flags.add("equal");
        }
    }

    static String dumpFields(Object target) throws Exception {
        StringBuilder text = new StringBuilder();
        for (String name : List.of("level", "closed", "name", "items")) {
            text.append(getField(target, name).get(target)).append(',');
        }
        return text.toString();
    }

    static Field getField(Object target, String name) throws Exception {
        Field field = target.getClass().getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }
}
