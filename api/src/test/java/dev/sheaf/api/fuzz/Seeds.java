package dev.sheaf.api.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.topology.log.Command;
import dev.sheaf.topology.log.CommandCodec;
import dev.sheaf.topology.log.WriteCommand;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The inputs that each target starts from, with all that it once failed on. */
final class Seeds {
  private Seeds() {}

  static List<byte[]> of(Class<?> target) {
    List<byte[]> seeds = new ArrayList<>(usual(target));
    for (String line : SeedLines.of("findings.txt")) {
      String[] finding = line.split(" ", 2);
      if (finding[0].equals(target.getSimpleName())) seeds.add(HexFormat.of().parseHex(finding[1]));
    }
    return seeds;
  }

  private static List<byte[]> usual(Class<?> target) {
    if (target == CommandTarget.class) {
      WriteCommand insert =
          new WriteCommand.Insert(new WriteCommand.Target(1, 1), List.of(new byte[5]));
      return Stream.of(new Command.Tick(), new Command.Claim(new byte[1], 2, new byte[3]), insert)
          .map(command -> Checksums.strip(CommandCodec.encode(command)))
          .toList();
    }
    if (target == MessageTarget.class) return List.of(MessageTarget.sample());
    if (target == JsonTarget.class || target == KeyTarget.class) {
      List<String> values = SeedLines.of("values.txt");
      return IntStream.range(1, values.size())
          .mapToObj(n -> "{\"a\": %s, \"b\": %s}\n".formatted(values.get(n - 1), values.get(n)))
          .map(text -> text.getBytes(UTF_8))
          .toList();
    }
    Random random = new Random(1);
    return IntStream.range(0, 100).mapToObj(n -> choices(n, random)).toList();
  }

  private static byte[] choices(int first, Random random) {
    byte[] choices = new byte[4 + 3 * random.nextInt(2)];
    random.nextBytes(choices);
    choices[0] = (byte) first;
    return choices;
  }
}
