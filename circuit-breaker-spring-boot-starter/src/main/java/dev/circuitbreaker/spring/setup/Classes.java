package dev.circuitbreaker.spring.setup;

import java.util.Objects;
import java.util.stream.Stream;

/** Internal. Helps to recognise an optional library's objects by the names of their classes. */
public final class Classes {
    private Classes() {}

    /** Returns the object's class and its superclasses, nearest first. */
    public static Stream<Class<?>> of(Object object) {
        return Stream.<Class<?>>iterate(object.getClass(), Objects::nonNull, Class::getSuperclass);
    }
}
