package shop;

import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/**
 * @author The Shop
 */
public class Cart extends Container implements Serializable, Runnable {
    private static final long serialVersionUID = 1L;
    private final List<String> items = new ArrayList<>();
    private int total; // the sum of the prices, in cents
    private transient Supplier<String> label = () -> "cart " + total;
    // limits on the order
    public static final int MIN_COUNT = 1;
    public static final int MAX_COUNT = 9;

    // Accessors

    // adds an item if count > 0 && the List<String> has room
    // (see @items)
    public boolean add(String item, int count) {
        return count > 0 && items.add(item);
    }

    /* Removes <b>all</b> items. */
    public void clear() {
        Runnable action = () -> items.clear();
        action.run();
    }

    // Getters and setters
    public int getTotal() {
        return total;
    }

    // TODO: round the total first
    public void pay() {}

    //noinspection unused
    public void audit() {}

    @Deprecated
    /** Empties the cart. */
    public void reset() {}

    /** Prints the cart. */
    ////////////////////////
    public void print(int width) {}

    /** */
    public void sort() {}

    /** @return the number of items */
    public int size() {
        return items.size();
    }

    /**
     * Saves the cart.
     *
     * @param path
     * @throws IOException
     */
    public long save(String path, boolean append) throws IOException {
        return 0;
    }

    /**
     * Has <b>bad markup, and a {@link Missing} link.
     */
    public void describe() {}

    @SuppressWarnings("doclint:missing")
    public void undocumented() {}

    public void run() {}

    private void readObject(ObjectInputStream input) throws IOException, ClassNotFoundException {
        input.defaultReadObject();
    }

    private void validate() {}

    public enum State { OPEN, PAID,
        SHIPPED, /** Returned. */ RETURNED, LOST }

    protected static class Line {}

    protected abstract class Cursor { protected int index; }

    public record Price(int cents) {
        @Override public int cents() { return cents; }
    }

    public interface Listener {
        class Adapter {
            void changed() {}
        }
    }
}

/** @author The Shop */
class Receipt implements Serializable {}

abstract class Container {
    protected int capacity;

    void resize() {}
}
