// A chart has a column for each case, with its name below and a mark for each backend. A long chart
// wraps into strips on one scale, so that every name stays legible.

#include "report/plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "report/charts.hpp"
#include "report/markup.hpp"

namespace kiln::cli {
namespace {

// In pixels.
constexpr double left = 52, top = 10, full_width = 1120, height = 200;
constexpr double narrowest_slot = 12, widest_slot = 64, letter_width = 5.6, longest_label = 180;

/// Okabe and Ito's colours, and a shape each, for readers who cannot tell colours apart.
std::string mark(std::size_t series, double x, double y, const std::string& tip) {
  constexpr std::array colours{"#d55e00", "#0072b2", "#009e73", "#cc79a7",
                               "#e69f00", "#56b4e9", "#777777"};
  constexpr std::array shapes{"m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
                              "m0-4l4 7h-8z",
                              "m-3-3h6v6h-6z",
                              "m0-4l4 4-4 4-4-4z",
                              "m0 4l4-7h-8z",
                              "m-4-1.5h8v3h-8z"};
  return fmt::format(
      R"(<path data-series="{}" fill="{}" d="M{:.1f} {:.1f}{}"><title>{}</title></path>)", series,
      colours.at(series % colours.size()), x, y, shapes.at(series % shapes.size()), escape(tip));
}

/// From 0, in round steps.
struct Axis {
  double step;
  int steps;

  bool reaches(double value) const { return step * steps >= value; }
  double y(double value) const { return top + height * (1 - value / (step * steps)); }
};

Axis axis_of(const Chart& chart) {
  double most = 0;
  for (const Slot& slot : chart.slots) {
    for (const Point& point : slot.points) most = std::max(most, point.value);
  }
  // Work that is far from its floor would be squeezed against the axis.
  if (chart.has_floor && most >= 0.5) most = std::max(most, 1.0);
  const double decade = std::pow(10, std::floor(std::log10(most)));
  const double step = decade * (most <= 2 * decade ? 0.2 : most <= 5 * decade ? 0.5 : 1);
  return {step, static_cast<int>(std::ceil(most / step))};
}

std::string rule(std::string_view kind, double y, double width) {
  return fmt::format(R"(<path class="{}" d="M{} {:.1f}h{:.1f}"/>)", kind, left, y, width);
}

std::string grid(const Chart& chart, const Axis& axis, double width) {
  std::string svg;
  for (int i = 0; i <= axis.steps; ++i) {
    const double value = i * axis.step;
    svg += rule("grid", axis.y(value), width);
    svg += fmt::format(R"(<text x="{}" y="{:.1f}">{:g}</text>)", left - 6, axis.y(value), value);
  }
  return svg + (chart.has_floor && axis.reaches(1) ? rule("floor", axis.y(1), width) : "") + '\n';
}

std::string tip_of(const Slot& slot, const Point& point, const Series& series) {
  const Entry& entry = *point.entry;
  std::string tip = fmt::format("{} on {}: {:.2f} us", slot.label, series.label, *entry.time_us);
  if (entry.floor_us) tip += fmt::format(", score {:.3f}", point.value);
  return entry.variant.empty() ? tip : tip + ", " + entry.variant;
}

std::string column(const Slot& slot, double x, double width, const Axis& axis,
                   std::span<const Series> all) {
  std::string svg =
      fmt::format(R"(<g class="case"><rect x="{:.1f}" y="{}" width="{:.1f}" height="{}"/>)"
                  R"svg(<text transform="translate({:.1f} {}) rotate(-90)">{}</text>)svg",
                  x, top, width, height, x + width / 2, top + height + 6, escape(slot.label));
  for (const Point& point : slot.points) {
    // Each backend has a lane, so that equal values do not hide each other.
    const double lane = (static_cast<double>(point.series) + 0.5) / static_cast<double>(all.size());
    svg += mark(point.series, x + width * (0.15 + 0.7 * lane), axis.y(point.value),
                tip_of(slot, point, all[point.series]));
  }
  return svg + "</g>\n";
}

std::string chart_html(const Chart& chart, std::span<const Series> all) {
  const Axis axis = axis_of(chart);
  const char* const scores = axis.reaches(1) ? "floor / time; the dashed line is the floor"
                                             : "floor / time; the floor, at 1, is off the scale";
  std::string html =
      fmt::format("<h3>{} <small>{}</small></h3>\n", escape(chart.title),
                  chart.has_floor ? scores : "time in microseconds; lower is faster");
  const auto count = static_cast<double>(chart.slots.size());
  const double per_strip = std::ceil(count / std::ceil(count * narrowest_slot / full_width));
  const double slot_width = std::min(full_width / per_strip, widest_slot);

  for (std::span<const Slot> rest = chart.slots; !rest.empty();) {
    const auto strip = rest.first(std::min(rest.size(), static_cast<std::size_t>(per_strip)));
    rest = rest.subspan(strip.size());
    std::string columns;
    double x = left, label = 0;
    for (const Slot& slot : strip) {
      columns += column(slot, x, slot_width, axis, all);
      x += slot_width;
      label = std::max(label, letter_width * static_cast<double>(slot.label.size()));
    }
    html += fmt::format(
        "<div class=\"scroll\"><svg width=\"{:.0f}\" height=\"{:.0f}\">{}{}</svg></div>\n", x + 4,
        top + height + 18 + std::min(label, longest_label), grid(chart, axis, x - left), columns);
  }
  return html;
}

}  // namespace

std::string plots_html(std::span<const Series> all) {
  const std::vector<Chart> charts = charts_of(all);
  if (charts.empty()) return "";
  std::string html = "<section><h2>Cases</h2>\n<div class=\"legend\">\n";
  for (std::size_t i = 0; i < all.size(); ++i) {
    html += fmt::format(R"(<label><input type="checkbox" value="{}" checked autocomplete="off">)"
                        R"(<svg width="16" height="16" viewBox="0 0 10 10">{}</svg>{}</label>)",
                        i, mark(i, 5, 5, all[i].label), escape(all[i].label));
  }
  html += "</div>\n";
  for (const Chart& chart : charts) html += chart_html(chart, all);
  return html + "</section>\n";
}

}  // namespace kiln::cli
