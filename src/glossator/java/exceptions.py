"""The JDK's common exception classes."""

from typing import NamedTuple

#: The direct subclasses of each class. A name without a package is in `java.lang`.
_SUBCLASSES = {
    "": "Throwable",
    "Throwable": "Error Exception",
    "Error": "AssertionError LinkageError VirtualMachineError java.io.IOError",
    "VirtualMachineError": "InternalError OutOfMemoryError StackOverflowError",
    "Exception": """RuntimeException CloneNotSupportedException InterruptedException
        ReflectiveOperationException java.io.IOException java.net.URISyntaxException
        java.security.GeneralSecurityException java.sql.SQLException java.text.ParseException
        java.util.concurrent.ExecutionException java.util.concurrent.TimeoutException""",
    "ReflectiveOperationException": """ClassNotFoundException IllegalAccessException
        InstantiationException NoSuchFieldException NoSuchMethodException
        java.lang.reflect.InvocationTargetException""",
    "IOException": """java.io.EOFException java.io.FileNotFoundException
        java.io.UnsupportedEncodingException java.net.MalformedURLException
        java.net.UnknownHostException""",
    "GeneralSecurityException": "java.security.NoSuchAlgorithmException",
    "RuntimeException": """ArithmeticException ArrayStoreException ClassCastException
        IllegalArgumentException IllegalMonitorStateException IllegalStateException
        IndexOutOfBoundsException NegativeArraySizeException NullPointerException SecurityException
        UnsupportedOperationException java.io.UncheckedIOException java.nio.BufferOverflowException
        java.nio.BufferUnderflowException java.time.DateTimeException
        java.util.ConcurrentModificationException java.util.MissingResourceException
        java.util.NoSuchElementException java.util.concurrent.RejectedExecutionException""",
    "IllegalArgumentException": """NumberFormatException java.nio.file.InvalidPathException
        java.util.regex.PatternSyntaxException""",
    "IllegalStateException": "java.util.concurrent.CancellationException",
    "DateTimeException": "java.time.format.DateTimeParseException",
}


class JdkException(NamedTuple):
    """The package of a class, and the simple name of its superclass ("" for `Throwable`)."""

    package: str
    superclass: str


#: By simple name.
JDK_EXCEPTIONS = {
    simple_name: JdkException(package or "java.lang", superclass)
    for superclass, names in _SUBCLASSES.items()
    for package, _, simple_name in (name.rpartition(".") for name in names.split())
}


def list_jdk_superclasses(name: str) -> list[str]:
    """Lists the superclasses of the simple name `name`, nearest first; none if it is unknown."""
    superclasses = []
    while name in JDK_EXCEPTIONS and (name := JDK_EXCEPTIONS[name].superclass):
        superclasses.append(name)
    return superclasses


def is_unchecked(name: str) -> bool:
    """Whether the simple name `name` is that of an exception that needs no `throws` clause."""
    return "RuntimeException" in list_jdk_superclasses(name) or name.endswith(
        ("Error", "RuntimeException", "IndexOutOfBoundsException")
    )
