package shop;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

public class Inventory {
    private final Map<String, Integer> quantities = new HashMap<>();

    public boolean isEmpty() {
        return quantities.isEmpty();
    }

    public int getQuantity(String item) {
        return quantities.getOrDefault(item, 0);
    }

    public boolean contains(String item) {
        return quantities.containsKey(item);
    }

    public void addItem(String item, int quantity) {
        if (quantity <= 0) {
            throw new IllegalArgumentException("quantity must be positive");
        }
        quantities.merge(item, quantity, Integer::sum);
    }

    public void clear() {
        quantities.clear();
    }

    public void writeTo(Path file) throws IOException {
        List<String> lines = new ArrayList<>();
        for (Map.Entry<String, Integer> entry : quantities.entrySet()) {
            lines.add(entry.getKey() + "," + entry.getValue());
        }

        Files.write(file, lines);
    }
}
