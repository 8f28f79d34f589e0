package dev.sheaf.api.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.options.AriaRole;
import dev.sheaf.api.TestCluster;
import dev.sheaf.api.TestCollection;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What the editor makes of a text: the request that it sends, its suggestions and its warnings. */
@Tag("slow")
class QueryEditorTest extends OnQueryPage {
  /** Each line is a case, whose parts are divided by {@code =>}. */
  private static void forEach(String cases, Consumer<List<String>> check) {
    withNames(cases).lines().forEach(line -> check.accept(List.of(line.split(" +=> ", -1))));
  }

  private Locator warnings() {
    return named(AriaRole.LIST, "Warnings").locator("li");
  }

  private Locator suggestions() {
    return page.locator(".cm-completionLabel");
  }

  @Test
  void eachWayToWriteAQueryBecomesItsRequest() {
    openOn(orders);
    forEach(
        """
        {status: 'paid', n: .5} => ORDERS/find => {"filter": {"status": "paid", "n": 0.5}}
        {$or: [{n: -Infinity}]} => ORDERS/find => {"filter": {"$or": [{"n": {"$numberDouble": "-Infinity"}}]}}
        [{$limit: 1}] => ORDERS/aggregate => {"pipeline": [{"$limit": 1}]}
        {filter: {n: 1}, limit: 2} => ORDERS/find => {"filter": {"n": 1}, "limit": 2}
        {$count: 'n'} => ORDERS/aggregate => {"pipeline": [{"$count": "n"}]}
        {field: 'n'} => ORDERS/distinct => {"field": "n"}
        db.ORDERS.find({n: 1}, {n: 1}).limit(5).sort({2024: -1, 1: 1}).skip(1).toArray(); => ORDERS/find => {"filter": {"n": 1}, "projection": {"n": 1}, "limit": 5, "sort": {"2024": -1, "1": 1}, "skip": 1}
        /* one */ db.CUSTOMERS.findOne() => CUSTOMERS/find => {"limit": 1}
        db.getCollection('a-b').find({limit: 5}, null, {maxTimeMS: 9}) => a-b/find => {"filter": {"limit": 5}, "timeoutMs": 9}
        db.shop.items.countDocuments({n: 2}) => shop.items/count => {"filter": {"n": 2}}
        db['ORDERS'].find({n: 3}).sort({n: 1}).count() => ORDERS/count => {"filter": {"n": 3}}
        db.ORDERS.find().limit(4).size() => ORDERS/count => {"limit": 4}
        db.ORDERS.distinct('n', {n: 4}) => ORDERS/distinct => {"field": "n", "filter": {"n": 4}}
        db.ORDERS.aggregate([{$skip: 1}], {allowDiskUse: true, let: {a: 1}}).limit(2) => ORDERS/aggregate => {"pipeline": [{"$skip": 1}, {"$limit": 2}], "let": {"a": 1}}
        db.ORDERS.explain().aggregate({$skip: 2}, {$skip: 3}) => ORDERS/aggregate => {"pipeline": [{"$skip": 2}, {"$skip": 3}]}
        {a: ISODate('2025-06-01 09:30+02'), b: new Date('2025-06-01'), c: new Date(0)} => ORDERS/find => {"filter": {"a": {"$date": "2025-06-01T07:30:00.000Z"}, "b": {"$date": "2025-06-01T00:00:00.000Z"}, "c": {"$date": "1970-01-01T00:00:00.000Z"}}}
        {a: NumberLong(9007199254740993), b: new RegExp('^a', 'i')} => ORDERS/find => {"filter": {"a": {"$numberLong": "9007199254740993"}, "b": {"$regularExpression": {"pattern": "^a", "options": "i"}}}}
        """,
        parts -> {
          write(parts.get(0));
          click("As curl");
          assertThat(page.locator(".command"))
              .hasText(
                  "curl '%s/v1/collections/%s' -d '%s'"
                      .formatted(instance.url(), parts.get(1), parts.get(2)));
        });
  }

  @Test
  void aCopiedCommandKeepsItsSpacesAndQuotes() {
    openOn(orders);
    write("{name: \"O'Neil  $(id)\"}");
    click("As curl");
    page.locator(".command code").click();

    assertThat((String) page.evaluate("getSelection().toString()"))
        .endsWith("-d '{\"filter\": {\"name\": \"O'\\''Neil  $(id)\"}}'");
  }

  @Test
  void whatCannotRunAsItIsWrittenGetsItsCause() {
    openOn(orders);
    forEach(
        """
        {status: 'paid', limit: 5} => limit is part of a request, but status is not
        {filter: {}, srot: {n: 1}} => Did you mean sort?
        {query: {n: 1}} => did you mean filter?
        {$match: {}}, {$limit: 1} => Put a pipeline's stages in [ ]
        SELECT 1 => a query is a filter in { }
        db.ORDERS.deleteMany({}) => deleteMany() cannot run here. The Query page only reads
        db.stats() => Begin with a collection
        db.ORDERS => expected a method, such as .find()
        db.ORDERS.find().forEach(printjson) => the console runs no JavaScript
        db.ORDERS.find().min({n: 1}) => min() cannot run here
        db.ORDERS.find().limit(2).count() => is ambiguous
        db.ORDERS.findOne().limit(2) => cannot follow findOne()
        db.ORDERS.find({}, {}, {returnKey: true}) => find does not take the option returnKey
        db.ORDERS.find(); db.ORDERS.find() => one query at a time
        {n: 24 * 60} => runs no JavaScript, so write the value itself
        {at: new Date(Date.now() - 1000)} => Line 1, column 15
        {at: ISODate('2025-02-30')} => this is not a valid ISODate
        {at: new Date('01/02/2025')} => this is not a valid Date
        [{$out: 'copy'}] => $out writes, and this page only reads
        db.nowhere.find() => There is no collection "nowhere"
        """,
        parts -> {
          run(parts.get(0));
          assertThat(page.locator(".notice.bad")).containsText(parts.get(1));
          assertThat(card("Results")).hasCount(0);
        });
  }

  @Test
  void aCallAndTheMenusFollowEachOther() {
    openOn(orders);
    run("db.CUSTOMERS.countDocuments()");
    assertThat(card("Results").locator("dd")).hasText("9");
    assertThat(menu("Collection")).hasValue(customers.name());
    assertThat(menu("Read")).hasValue("count");

    menu("Collection").selectOption(orders.name());
    click("Run");
    assertThat(card("Results").locator("dd")).hasText("45");
    assertThat(editor()).containsText(orders.name());

    run("{status: 'sent'}");
    assertThat(card("Results").locator("dd")).hasText("15");
    assertThat(page.locator(".meaning")).hasText(withNames("A filter: count on ORDERS."));
  }

  @Test
  void whatIsSuggestedFitsThePlace() {
    openOn(orders);
    forEach(
        """
        {sta => status
        {fil => filter
        {filter: {total: {$gte => $gte
        {items: {$elemMatch: {sk => sku
        {status: 'se => sent
        {sort: {crea => created_at
        [{$gro => $group
        [{$group: {_id: '$ship_to.ci => $ship_to.city
        [{$group: {_id: null, sum: {$addT => $addToSet
        [{$group: {_id: {$dateTr => $dateTrunc
        [{$group: {_id: {$dateTrunc: {uni => unit
        [{$group: {_id: null, revenue: {$sum: 1}}}, {$sort: {rev => revenue
        [{$lookup: {localF => localField
        [{$lookup: {from: 'CUSTOMERS => CUSTOMERS
        [{$lookup: {from: 'CUSTOMERS', pipeline: [], as: 'who'}}, {$match: {'who.se => who.segment
        db.CUSTOMERS.find({seg => segment
        db.ORDERS => ORDERS
        db.ORDERS.aggr => aggregate
        db.ORDERS.find().lim => limit
        """,
        parts -> {
          write(parts.get(0));
          page.keyboard().press("Control+Space");
          assertThat(suggestions().first()).hasText(parts.get(1));
          page.keyboard().press("Escape");
        });

    write("[{$group: {_id: null, revenue: {$sum: 1}}}, {$sort: {");
    page.keyboard().press("Control+Space");
    assertThat(suggestions()).hasText(new String[] {"_id", "revenue"});
  }

  @Test
  void aSuggestionIsInsertedWithTheQuotesThatItNeeds(TestCluster cluster) {
    String markup = "<img src=x onerror=alert(1)>";
    openOn(cluster.create("{}").with("{'ship_to': {'city': '%s'}}".formatted(markup)));
    write("");
    page.keyboard().type("{shi");
    suggestions().filter(new Locator.FilterOptions().setHasText("ship_to.city")).click();
    page.keyboard().type(": '");
    suggestions().filter(new Locator.FilterOptions().setHasText(markup)).click();

    assertThat(editor()).hasText("{\"ship_to.city\": '%s'}".formatted(markup));
    page.keyboard().press("Control+Enter");
    assertThat(card("Results")).containsText("of 1 document");
  }

  @Test
  void typingReplacesASelectionOrPutsBracketsAroundIt() {
    openOn(orders);
    write("{$limit: 'one',\n $skip: 2}");
    page.keyboard().press("Control+Home");
    page.keyboard().press("ArrowRight");
    page.keyboard().press("Shift+ArrowDown");
    page.keyboard().type(" ");
    page.keyboard().press("Control+a");
    page.keyboard().type("[");

    assertThat(editor()).hasText("[{ $skip: 2}]");
  }

  @Test
  void whatIsProbablyNotMeantGetsAWarningAndPerhapsItsFix() {
    openOn(orders);
    forEach(
        """
        {created_at: {$gte: '2025-06-01'}} => created_at holds dates, but it is compared with a string => {created_at: {$gte: ISODate("2025-06-01")}}
        {total: {$in: [1, '2']}} => total holds numbers, but it is compared with a string => {total: {$in: [1, 2]}}
        {zip: 150} => zip holds strings, but it is compared with a number => {zip: "150"}
        {status: ISODate('2025-06-01')} => status holds strings, but it is compared with a date
        {total: /^1/} => a pattern matches only strings
        {items: {$elemMatch: {qty: 'two'}}} => qty holds numbers
        {$expr: {$lt: ['$created_at', 5]}} => created_at holds dates, but it is compared with a number
        {stauts: 'paid'} => In a sample of 45 from ORDERS, no document has the field stauts. Did you mean status? => {"status": 'paid'}
        {city: 'Oslo'} => Did you mean ship_to.city?
        {sort: {createdAt: 1}} => Did you mean created_at?
        {status: 'Paid'} => a common value of status is "paid" => {status: "paid"}
        {total: {$gt: '$n'}} => $expr: {$gt: ["$total", "$n"]}
        {ship_to: {city: 'Oslo'}} => write "ship_to.city"
        {n: {$gtee: 1}} => Did you mean $gte? => {n: {$gte: 1}}
        [{$group: {_id: 'status'}}] => "status" is the same text for every document => [{$group: {_id: "$status"}}]
        [{$set: {twice: {$multiply: ['total', 2]}}}] => For the field, write "$total"
        [{$set: {day: {$dateTrunc: {date: 'created_at', unit: 'day'}}}}] => write "$created_at"
        [{$group: {_id: null, a: {$sum: '$totl'}}}] => Did you mean total? => [{$group: {_id: null, a: {$sum: "$total"}}}]
        [{$group: {_id: null, a: {$avg: '$zip'}}}] => $avg works on numbers, but zip holds strings
        [{$group: {_id: '$status'}}, {$sort: {total: 1}}] => After $group, no document has the field total
        [{$unset: 'zip'}, {$match: {zip: '1'}}] => After $unset, no document has the field zip
        [{$set: {at: '$created_at'}}, {$match: {at: 'x'}}] => at holds dates
        [{$lookup: {from: 'CUSTOMERS', localField: 'zip', foreignField: '_id', as: 'c'}}] => so the join finds no match
        [{$lookup: {from: 'CUSTOMERS', pipeline: [], as: 'c'}}, {$match: {'c.segmnt': 1}}] => Did you mean c.segment?
        [{$unionWith: 'nothing-of-the-kind'}] => There is no collection
        """,
        parts -> {
          write(parts.get(0));
          assertThat(warnings()).containsText(new String[] {parts.get(1)});
          assertThat(warnings()).hasCount(1);
          assertThat(page.locator(".cm-lintRange-warning").first()).isVisible();
          if (parts.size() > 2) {
            warnings().getByRole(AriaRole.BUTTON).click();
            assertThat(editor()).hasText(parts.get(2));
            assertThat(warnings()).hasCount(0);
          }
        });
  }

  @Test
  void aFieldThatIsNamedLikeAPartOfTheRequestGetsAWarning(TestCluster cluster) {
    openOn(cluster.create("{}").with("{'limit': 500}"));
    write("{limit: 500}");
    assertThat(warnings()).containsText("limit is read as a part of the request");
  }

  @Test
  void aNameWithADotIsNotTakenForAPath(TestCluster cluster) {
    TestCollection logs = cluster.create("{}").with("{'http.status': 404, 'pod': {'app': 'web'}}");
    open("collections?name=" + logs.name());
    Locator dotted = card("Fields").locator("[data-id='http.status']");
    assertThat(dotted).containsText("needs $getField");
    assertThat(dotted.getByRole(AriaRole.LINK)).hasCount(0);
    named(AriaRole.LINK, "\"web\"").click();
    click("Run");
    assertThat(card("Results")).containsText("of 1 document");

    write("{'http.status': 404}");
    assertThat(warnings()).containsText("Read it with $getField");
    run("{$expr: {$eq: [{$getField: 'http.status'}, 404]}}");
    assertThat(warnings()).hasCount(0);
    assertThat(card("Results")).containsText("of 1 document");
  }

  @Test
  void aSoundPipelineGetsNoWarning() {
    List<String> pipelines =
        """
        {$match: {'items.0.sku': 'A', 'items.qty': {$gt: 1.5}, total: NumberDecimal('1'), zip: null, status: {$in: [/^p/, 'new']}}}
        {$set: {a: {b: '$total'}, 'c.d': 1, ship_to: {zone: 2}}}, {$match: {'a.b': 1, 'c.d': 1, 'ship_to.zone': 2, 'ship_to.city': 'Oslo'}}
        {$set: {total: {$toString: '$total'}, any: {$arrayElemAt: ['$items', 0]}}}, {$match: {total: '7', 'any.thing': 1}}
        {$project: {sum: '$total', ship_to: {city: 1}}}, {$sort: {sum: 1, _id: 1, 'ship_to.city': 1}}
        {$project: {_id: 0}}, {$project: {zip: 0}}, {$match: {status: 'paid'}}
        {$group: {_id: {s: '$status'}, all: {$push: '$$ROOT'}, top: {$top: {sortBy: {total: 1}, output: '$zip'}}}}, {$sort: {'_id.s': 1, 'all.total': 1, top: 1}}
        {$unwind: {path: '$items', includeArrayIndex: 'i'}}, {$match: {i: 0}}, {$replaceWith: '$items'}, {$sortByCount: '$sku'}, {$match: {count: 1}}, {$count: 'k'}, {$match: {k: 1}}
        {$lookup: {from: 'CUSTOMERS', let: {u: '$user_id'}, pipeline: [{$match: {$expr: {$eq: ['$_id', '$$u']}}}, {$set: {x: '$segment'}}], as: 'c'}}, {$match: {'c.x': 'shop', c: {$ne: []}}}
        {$geoNear: {near: [0, 0], distanceField: 'far', query: {n: 1}}}, {$match: {far: 1, ship_to: {$near: [0, 0], $maxDistance: 1}}}
        {$unionWith: 'CUSTOMERS'}, {$match: {segment: 'shop', total: 1}}
        {$graphLookup: {from: 'CUSTOMERS', startWith: '$n', connectFromField: '_id', connectToField: '_id', as: 'g', depthField: 'd'}}, {$match: {'g.d': 0}}
        {$facet: {a: [{$count: 'k'}], b: [{$bucket: {groupBy: '$total', boundaries: [0, 9], default: 'status'}}]}}, {$match: {'a.k': 1, 'b.count': 1}}
        {$setWindowFields: {sortBy: {total: 1}, output: {r: {$rank: {}}}}}, {$fill: {output: {f: {value: 0}}}}, {$match: {r: 1, f: 0}}
        {$set: {a: {$cond: [{$eq: ['$status', 'total']}, 'zip', 'n']}, b: {$literal: '$x'}, c: {$map: {input: '$items', as: 'n', in: '$$n.qty'}}}}
        {$replaceRoot: {newRoot: {$mergeObjects: ['$ship_to', {x: 1}]}}}, {$match: {x: 1, city: 'Oslo'}}
        """
            .lines()
            .toList();
    openOn(orders);
    for (int i = 0; i < pipelines.size(); i++) {
      // The one warning that is expected shows that this text has been checked.
      write("[%s, {$end%d: 1}]".formatted(pipelines.get(i), i));
      assertThat(warnings().last()).hasText(Pattern.compile("^\\$end%d is not".formatted(i)));
      assertThat(warnings().allTextContents()).as(pipelines.get(i)).hasSize(1);
    }
  }

  @Test
  void anEmptyCollectionGivesNoGroundForAWarning(TestCluster cluster) {
    openOn(cluster.create("{}"));
    write("{anything: {$end: 1}}");
    assertThat(warnings()).containsText(new String[] {"$end is not"});
    assertThat(warnings()).hasCount(1);
  }
}
