package dev.sheaf.api;

import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ExtensionContext.Namespace;
import org.junit.jupiter.api.extension.ExtensionContext.Store;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/** Gives tests what is slow to start. It starts on first use and stops after the last test. */
public final class Shared implements ParameterResolver {
  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    Class<?> type = parameter.getParameter().getType();
    return type == TestBroker.class || type == TestCluster.class;
  }

  @Override
  public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
    Store store = context.getRoot().getStore(Namespace.GLOBAL);
    TestBroker broker =
        store.computeIfAbsent(TestBroker.class, type -> new TestBroker(), TestBroker.class);
    return parameter.getParameter().getType() == TestBroker.class
        ? broker
        : store.computeIfAbsent(TestCluster.class, type -> new TestCluster(broker, "shared", 3));
  }
}
