package shop;

/// A failed order.
public final class Failure extends Exception {
	static final String PREFIX = "order";
	private final Object lock = new Object() {};
	{
		addSuppressed(new IllegalStateException(PREFIX));
	}

	/// @since 2
	public static class Timeout<T> extends Base<T> {

		public void retry() {}
	}

	/// A base whose constructor has varargs and an unchecked exception.
	///
	/// @param <T> the result type
	public static class Base<T> {
		/// Creates it.
		///
		/// @param values the values
		protected Base(int... values) throws IllegalStateException {}
	}
}
