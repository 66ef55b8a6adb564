"""The table of the JDK's API."""

import pytest

from glossator.java.jdk_api import (
    CONSTRUCTOR_NAME,
    JdkMethod,
    find_jdk_type,
    is_jdk_package,
    list_jdk_hierarchy,
)


def test_type_has_its_supertypes_and_members():
    entry = find_jdk_type("java.util.Map.Entry")
    assert entry.is_interface
    assert entry.methods["setValue"] == [JdkMethod(False, ("?java.lang.Object",), ())]
    hierarchy = list_jdk_hierarchy(find_jdk_type("java.io.IOException"))
    assert [item.name for item in hierarchy] == [
        *("IOException", "Exception", "Throwable", "Object", "Serializable")
    ]
    fields = find_jdk_type("java.lang.Integer").fields
    assert (fields["MAX_VALUE"], fields["TYPE"]) == (True, False)
    constructors = find_jdk_type("java.net.ServerSocket").methods[CONSTRUCTOR_NAME]
    assert JdkMethod(False, (), ("java.io.IOException",)) in constructors


@pytest.mark.parametrize("name", ["", "List", "java.util", "java.util.Lisst", "com.acme.List"])
def test_unknown_name_is_not_found(name):
    assert find_jdk_type(name) is None


def test_only_exported_packages_are_listed():
    assert is_jdk_package("javax.swing")
    assert not is_jdk_package("sun.nio.ch")
