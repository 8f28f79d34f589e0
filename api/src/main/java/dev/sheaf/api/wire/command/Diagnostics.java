package dev.sheaf.api.wire.command;

import com.sun.management.OperatingSystemMXBean;
import dev.sheaf.api.access.Role;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.filter.FilterMatcher;
import dev.sheaf.engine.value.Members;
import dev.sheaf.topology.kafka.Deadlines;
import java.lang.management.ManagementFactory;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonString;

/**
 * What monitoring tools and shells ask about an instance. A figure that Sheaf does not keep is left
 * out.
 */
final class Diagnostics {
  private static final List<String> COUNTED =
      List.of("insert", "query", "update", "delete", "getmore", "command");

  private final Map<String, LongAdder> commandCounts = new ConcurrentHashMap<>();

  void register(Commands commands) {
    commands.add("serverStatus", Role.READ, this::serverStatus);
    commands.add("hostInfo", Role.READ, Diagnostics::hostInfo);
    commands.add("getParameter", Role.READ, Diagnostics::parameters);
    commands.add("profile", Role.READ, Diagnostics::profile);
    commands.add("getLog", Role.READ, Diagnostics::log);
    commands.add("currentOp", Role.READ, Diagnostics::currentOperations);
    commands.add("killOp", Role.ADMIN, Diagnostics::kill);
    commands.add("fsync", Role.READ, Diagnostics::flush);
    commands.add(
        "fsyncUnlock",
        Role.READ,
        call -> {
          throw new CommandError(MongoCode.ILLEGAL_OPERATION, "fsyncUnlock called when not locked");
        });
    // Each query is planned afresh, so there is never a cached plan or an index filter.
    commands.add(
        "planCacheClear planCacheClearFilters",
        Role.READ,
        call -> {
          call.namespace();
          return new BsonDocument();
        });
    commands.add(
        "planCacheListFilters",
        Role.READ,
        call -> {
          call.namespace();
          return new BsonDocument("filters", new BsonArray());
        });
  }

  void count(String command) {
    String kind =
        command.equals("find") ? "query" : command.equals("getMore") ? "getmore" : command;
    commandCounts
        .computeIfAbsent(COUNTED.contains(kind) ? kind : "command", unused -> new LongAdder())
        .increment();
  }

  private BsonDocument serverStatus(CommandCall call) {
    long uptime = ManagementFactory.getRuntimeMXBean().getUptime();
    BsonDocument counters = new BsonDocument();
    COUNTED.forEach(
        kind ->
            counters.put(
                kind, new BsonInt64(commandCounts.getOrDefault(kind, new LongAdder()).sum())));
    BsonDocument status =
        new BsonDocument("host", hostOf(call))
            .append("version", new BsonString(ServerCommands.VERSION))
            .append("process", new BsonString("mongos"))
            .append("pid", new BsonInt64(ProcessHandle.current().pid()))
            .append("uptime", new BsonDouble(Math.floor(uptime / 1000.0)))
            .append("uptimeMillis", new BsonInt64(uptime))
            .append("uptimeEstimate", new BsonInt64(uptime / 1000))
            .append("localTime", new BsonDateTime(System.currentTimeMillis()));
    boolean isWanted = Expression.isTrue(call.body().get("opcounters", BsonBoolean.TRUE));
    return isWanted ? status.append("opcounters", counters) : status;
  }

  private static BsonDocument hostInfo(CommandCall call) {
    call.fields();
    var machine = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
    BsonDocument system =
        new BsonDocument("currentTime", new BsonDateTime(System.currentTimeMillis()))
            .append("hostname", hostOf(call))
            .append("memSizeMB", new BsonInt64(machine.getTotalMemorySize() >> 20))
            .append("numCores", new BsonInt32(machine.getAvailableProcessors()))
            .append("cpuArch", new BsonString(machine.getArch()));
    return new BsonDocument("system", system)
        .append(
            "os",
            new BsonDocument("type", new BsonString(machine.getName()))
                .append("name", new BsonString(machine.getName()))
                .append("version", new BsonString(machine.getVersion())))
        .append("extra", new BsonDocument());
  }

  static BsonString hostOf(CommandCall call) {
    return new BsonString(URI.create(call.services().cluster().url(call.caller())).getAuthority());
  }

  private static BsonDocument parameters(CommandCall call) {
    boolean wantsAll = call.argument().equals(new BsonString("*"));
    if (call.argument().isDocument()) {
      Members options =
          Members.of("getParameter", call.argument(), "allParameters", "showDetails", "setAt");
      options.string("setAt");
      wantsAll = CommandCall.isOn(options, "allParameters", false);
    }
    if (!wantsAll && !call.body().containsKey("featureCompatibilityVersion")) {
      throw new CommandError(
          MongoCode.INVALID_OPTIONS, "Sheaf has only the parameter featureCompatibilityVersion.");
    }
    return BsonDocument.parse("{featureCompatibilityVersion: {version: '8.0'}}");
  }

  /** Tools read the profiler's level, or turn it off. */
  private static BsonDocument profile(CommandCall call) {
    Members fields = call.fields("slowms", "sampleRate", "filter");
    long level = CommandCall.amount(fields, "profile", Long.MIN_VALUE).orElse(-1L);
    if (level == 1
        || level == 2
        || CommandCall.amount(fields, "slowms", Long.MIN_VALUE).isPresent()
        || CommandCall.amount(fields, "sampleRate", 0).isPresent()
        || fields.value("filter").isPresent()) {
      throw CommandError.unsupported("the profiler. GET /v1/slow-queries lists slow reads");
    }
    return new BsonDocument("was", new BsonInt32(0));
  }

  /** mongosh asks for the warnings when it starts. */
  private static BsonDocument log(CommandCall call) {
    if (!call.fields().string("getLog").orElse("").equals("startupWarnings")) {
      throw CommandError.unsupported("reading its log through getLog. It goes to standard error");
    }
    return new BsonDocument("totalLinesWritten", new BsonInt32(0)).append("log", new BsonArray());
  }

  private static BsonDocument currentOperations(CommandCall call) {
    call.requireAdminDatabase();
    BsonDocument filter = call.ownFields();
    filter.keySet().removeAll(List.of(call.name(), "$all", "$ownOps", "$truncateOps"));
    FilterMatcher matcher = Filter.parse(filter).matcher(Deadlines.standard());
    return new BsonDocument(
        "inprog",
        new BsonArray(ReportStages.operations(call).stream().filter(matcher::matches).toList()));
  }

  /** Operations have strings for ids, so a number names none. As in MongoDB, that is no error. */
  private static BsonDocument kill(CommandCall call) {
    call.requireAdminDatabase();
    Members fields = call.fields("op");
    if (call.body().get("op") instanceof BsonString id) {
      call.services().cluster().cancelOperation(call.caller(), id.getValue());
    } else if (fields.whole("op", Integer.MIN_VALUE, Integer.MAX_VALUE).isEmpty()) {
      throw fields.missing("op");
    }
    return new BsonDocument("info", new BsonString("attempting to kill op"));
  }

  /** Every write that has been answered is durable already. */
  private static BsonDocument flush(CommandCall call) {
    call.requireAdminDatabase();
    if (CommandCall.isOn(call.fields("lock", "fsyncLockAcquisitionTimeoutMillis"), "lock", false)) {
      throw CommandError.unsupported("locking against writes. 'sheaf backup' needs no lock");
    }
    return new BsonDocument("numFiles", new BsonInt32(1));
  }
}
