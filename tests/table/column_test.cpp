#include <evidence/table/column.hpp>

#include "support/catch.hpp"

namespace {

namespace ev = evidence;
using ev::Cell;
using ev::InputKind;
using Texts = std::vector<std::string>;

ev::ColumnSurvey survey_of_texts(const Texts& cells, ev::Use use = ev::Use::any,
                                 const std::string& name = "c") {
  ev::ColumnSurvey survey(name, use);
  for (const std::string& cell : cells) survey.add(Cell::of_text(cell));
  return survey;
}

Texts repeated_texts(const Texts& cells, int times) {
  Texts all;
  for (int i = 0; i < times; ++i) all.insert(all.end(), cells.begin(), cells.end());
  return all;
}

ev::ColumnEncoder encoder_after(const Texts& cells, ev::Use use = ev::Use::category) {
  return ev::ColumnEncoder(survey_of_texts(cells, use).input(), {true});
}

double days_in_text(std::string_view text) { return ev::spelling::iso_time(text).value().days; }

}  // namespace

TEST_CASE("a column's kind follows from its cells and its name", "[table]") {
  const auto kind = [](const Texts& cells, const char* name = "c") {
    return survey_of_texts(repeated_texts(cells, 10), ev::Use::any, name).kind();
  };
  CHECK(kind({"1.5", "?", "2", "-", "1,234.5"}) == InputKind::number);
  CHECK(kind({"yes", "No", "1"}) == InputKind::number);
  CHECK(kind({"2020-03", "2020-04", ""}) == InputKind::date);
  CHECK(kind({"red", "none", "blue"}) == InputKind::category);
  CHECK(kind({"2", "3", "4", "more"}) == InputKind::category);
  CHECK(kind({"<25", "25-29", ">35"}) == InputKind::category);
  CHECK(kind({"<=50", "<25", ">25"}) == InputKind::category);
  CHECK(kind({"1", "2", "3"}, "site") == InputKind::category);
  CHECK(kind({"1", "2.5", "3"}, "site") == InputKind::number);
  CHECK(kind({"1", "2", "3"}, "acid") == InputKind::number);
  CHECK(kind({"123456789012341213", "123456789012341214"}) == InputKind::category);
  CHECK(survey_of_texts({"Ann", "Bob", "Cy"}).kind() == InputKind::identifier);
  CHECK(survey_of_texts({"1002", "1004", "1009"}, ev::Use::any, "No").kind() ==
        InputKind::identifier);
  CHECK(survey_of_texts({"1", "2", "3"}, ev::Use::any, "day").kind() == InputKind::number);
  CHECK(survey_of_texts({"1", "2", "3"}, ev::Use::quantity, "id").kind() == InputKind::number);
  CHECK(survey_of_texts({"yes", "no", "Yes"}, ev::Use::target).input().levels ==
        Texts{"no", "Yes"});
}

TEST_CASE("a word among many numbers is a mistake, which is named", "[table]") {
  Texts cells{"n.d.", "n.d.", "n.d.", "n.d."};
  for (int i = 0; i < 40; ++i) cells.push_back(std::to_string(i) + ".5");
  ev::ColumnEncoder encoder(survey_of_texts(cells).input());
  CHECK_THROWS_WITH(encoder.encode(Cell::of_text("n.d."), 7),
                    "row 7, column \"c\": \"n.d.\" is not a finite number");
  CHECK(std::isnan(encoder.encode(Cell::of_text("NA"), 0)));
  CHECK_FALSE(encoder.read(Cell::of_number(HUGE_VAL), 0));
  CHECK_FALSE(encoder.read(Cell::of_text("12%"), 0));
}

TEST_CASE("the order of the rows does not change what a column is", "[table]") {
  constexpr int people = 5200;
  ev::ColumnSurvey by_visit("person_id");
  ev::ColumnSurvey by_person("person_id");
  for (int i = 0; i < 3 * people; ++i) {
    by_visit.add(Cell::of_integer(i % people));
    by_person.add(Cell::of_text(std::to_string(i / 3)));
  }
  CHECK(by_visit.kind() == InputKind::category);
  CHECK(by_visit.input().levels.size() == people);
  CHECK(by_visit.input().levels == by_person.input().levels);
}

TEST_CASE("a survey records the range, the gaps and the unit", "[table]") {
  const ev::Input input = survey_of_texts({"3%", "", "5%", "-", "12%"}).input();
  CHECK(input.rows == 5);
  CHECK(input.missing == 2);
  CHECK(input.lowest == 3);
  CHECK(input.highest == 12);
  CHECK(input.unit == "%");
  CHECK((input.is_whole && input.is_monotone));
  ev::ColumnEncoder encoder(input, {true});
  CHECK(encoder.encode(Cell::of_text("12%"), 0) == 12);
  CHECK((encoder.warnings().empty() && !encoder.range_warning()));
  CHECK(encoder.encode(Cell::of_number(0.5), 4) == 0.5);
  CHECK(encoder.warnings().size() == 1);
  CHECK(encoder.range_warning() ==
        "1 row outside the fitted range: on row 4, \"c\" is \"0.5\", beyond [3, 12]");
}

TEST_CASE("text that differs is a different level", "[table]") {
  CHECK(survey_of_texts({"10", "1.10", "1.2", "1.1", "01.2", "b", "NA"}, ev::Use::category)
            .input()
            .levels == Texts{"1.1", "1.10", "01.2", "1.2", "10", "b"});
  const Texts accented{"Z\xC3\xBCrich", "Bern", "Zu\xCC\x88rich"};
  CHECK(survey_of_texts(accented, ev::Use::category).input().levels.size() == 2);
  CHECK(survey_of_texts(accented, ev::Use::category).notes().empty());
  ev::ColumnSurvey survey("account", ev::Use::category);
  for (const std::int64_t id : {123456789012341214, 123456789012341213})
    survey.add(Cell::of_integer(id));
  ev::ColumnEncoder encoder(survey.input(), {true});
  CHECK(encoder.encode(Cell::of_text("123456789012341213"), 0) == 0);
  CHECK(encoder.encode(Cell::of_integer(123456789012341214), 1) == 1);
  CHECK(encoder.encode(Cell::of_integer(123456789012341215), 2) == 2);
}

TEST_CASE("another spelling is the one level that it can mean", "[table]") {
  auto encoder = encoder_after({"0.1", "0.123456789", "1.0", "3", "Z\xC3\xBCrich", "\xE1\xBB\x87"});
  CHECK(encoder.encode(Cell::of_float(0.1F), 0) == 0);
  CHECK(encoder.encode(Cell::of_float(0.123456789F), 0) == 1);
  CHECK(encoder.encode(Cell::of_integer(1), 0) == 2);
  CHECK(encoder.encode(Cell::of_text("3.0"), 0) == 3);
  CHECK(encoder.encode(Cell::of_text("Zu\xCC\x88rich"), 0) == 4);
  CHECK(encoder.encode(Cell::of_text("e\xCC\xA3\xCC\x82"), 0) == 5);
  CHECK(encoder.warnings().empty());
  CHECK(encoder.encode(Cell::of_text("Zurich"), 9) == 6);
  REQUIRE(encoder.warnings().size() == 1);
  CHECK(encoder.warnings()[0].find("on row 9, \"c\" is \"Zurich\"") != std::string::npos);

  auto ambiguous = encoder_after({"1.1", "1.10"});
  CHECK(ambiguous.encode(Cell::of_text("1.100"), 0) == 2);
  CHECK(ambiguous.warnings().size() == 1);

  ev::ColumnEncoder of_numbers({"dose"}, {true, {0.1, 0.2}});
  CHECK(of_numbers.encode(Cell::of_float(0.2F), 0) == 0.2);
  CHECK(of_numbers.warnings().empty());
}

TEST_CASE("ISO times are read rightly or not at all", "[table]") {
  CHECK(days_in_text("2000-03-01") == 11017);
  CHECK(days_in_text("1970-01-01T14.5") == 14.5 / 24);
  CHECK(days_in_text("1970-01-01T14:30.5") == days_in_text("1970-01-01t14:30:30z"));
  CHECK(days_in_text("1970-01-01T24:00") == 1);
  CHECK(days_in_text("2020-W02") == days_in_text("2020-01-06"));
  CHECK(days_in_text("2020-W53-7") == days_in_text("2021-01-03"));
  CHECK(days_in_text("2015-W01") == days_in_text("2014-12-29"));
  for (const char* text : {"1970-01-01T24:30", "2021-W53", "2023-02-29", "1970-01-01T14."})
    CHECK_FALSE(ev::spelling::iso_time(text));
  for (const char* text : {"1899-12-31", "2024-02-29T23:59:59", "9999-12-31", "0001-01-01"})
    CHECK(ev::spelling::date_text(days_in_text(text)) == text);
}

TEST_CASE("times keep to the local clock", "[table]") {
  auto encoder = encoder_after({"2023-02-13T06:00+01:00", "2023-04-13T06:00+02:00"}, ev::Use::any);
  CHECK(encoder.encode(Cell::of_text("2023-04-03T06:00+02:00"), 0) ==
        days_in_text("2023-04-03T06:00"));
  CHECK(encoder.warnings().empty());
  CHECK(encoder.encode(Cell::of_text("2023-03-03T05:00Z"), 0) ==
        Approx(days_in_text("2023-03-03T06:00")).epsilon(1e-14));
  CHECK(encoder.warnings().size() == 1);
  CHECK_THROWS_AS(encoder.encode(Cell::of_time(19400), 0), ev::InvalidArgument);
  auto naive = encoder_after({"2023-02-13T06:00"}, ev::Use::any);
  CHECK_THROWS_AS(naive.encode(Cell::of_time(19400, 60), 0), ev::InvalidArgument);
  ev::ColumnEncoder unsurveyed({"t", InputKind::date});
  CHECK(unsurveyed.encode(Cell::of_time(1, 360), 0) == 0.75);
}
