#pragma once

// Pictures for the examples and the command, drawn by gnuplot:
//
//   plot::Figure("Title", "x", "t").band(x, low, high, "95%").line(x, mean, "mean").save("a.png");
//
// Any text is safe as a title, a label or a file name.

#include "gnuplot.hpp"

#include <Eigen/Core>
#include <evidence/io/file.hpp>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <initializer_list>
#include <iostream>
#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace plot {

using Values = Eigen::VectorXd;

/// As 0xTTRRGGBB, where TT is the transparency.
using Colour = unsigned;
inline constexpr Colour blue = 0x0072b2, red = 0xd55e00, green = 0x009e73, purple = 0xcc79a7,
                        orange = 0xe69f00, sky = 0x56b4e9, grey = 0x888888, black = 0x222222;

enum class Stroke { solid, dashed, thin };

/// The gnuplot terminal for a file's ending. Throws unless that is .png or .svg.
inline std::string format_of(const std::string& path) {
  std::string ending = path.substr(path.size() < 4 ? 0 : path.size() - 4);
  for (char& c : ending) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (ending == ".png") return "pngcairo";
  if (ending == ".svg") return "svg";
  throw std::invalid_argument("a picture's name must end in .png or .svg, but is " + path);
}

/// One pair of axes. Series are drawn in the order given, and those with a label are listed below
/// the axes. A value that is not finite leaves a gap.
class Figure {
 public:
  Figure(const std::string& title, const std::string& x_label, const std::string& y_label)
      : settings_("set title " + gnuplot::literal(title) + "\nset xlabel " +
                  gnuplot::literal(x_label) + "\nset ylabel " + gnuplot::literal(y_label) + '\n') {}

  Figure& line(const Values& x, const Values& y, const std::string& label = "",
               Colour colour = blue, Stroke stroke = Stroke::solid) {
    const std::string width = stroke == Stroke::thin ? "1" : "2.2";
    const std::string dash = stroke == Stroke::dashed ? "2" : "1";
    return add({&x, &y}, "lines linewidth " + width + " dashtype " + dash, label, colour);
  }

  /// `size` is relative to the usual one.
  Figure& points(const Values& x, const Values& y, const std::string& label = "",
                 Colour colour = black, double size = 1) {
    const double usual = x.size() > 300 ? 0.35 : 0.8;
    return add({&x, &y}, "points pointtype 7 pointsize " + number(usual * size), label, colour);
  }

  /// One large point.
  Figure& mark(double x, double y, const std::string& label = "", Colour colour = red) {
    return points(Values::Constant(1, x), Values::Constant(1, y), label, colour, 2);
  }

  Figure& band(const Values& x, const Values& lower, const Values& upper,
               const std::string& label = "", Colour colour = blue) {
    return add({&x, &lower, &upper}, "filledcurves fillstyle transparent solid 0.18 noborder",
               label, colour);
  }

  /// A point with a vertical bar through it, for each x.
  Figure& bars(const Values& x, const Values& y, const Values& lower, const Values& upper,
               const std::string& label = "", Colour colour = blue) {
    set("errorbars 0").set("pointintervalbox 0");
    const std::string size = x.size() > 60 ? "0.3 linewidth 1" : "0.9 linewidth 2.2";
    return add({&x, &y, &lower, &upper}, "yerrorbars pointtype 7 pointsize " + size, label, colour);
  }

  /// Colours a regular grid, given row by row, from blue below 0 through white to red above.
  Figure& heat(const Values& x, const Values& y, const Values& height) {
    const double most = std::max(height.cwiseAbs().maxCoeff(), 1e-300);
    set("palette defined (-1 '#0072b2', 0 'white', 1 '#d55e00')")
        .set("cbrange " + range(-most, most));
    set("autoscale yfix").set("offsets 0, 0, 0, 0");
    return add({&x, &y, &height}, "image", "", {});
  }

  /// Words in place of numbers along the x axis. They slant if they might overlap.
  Figure& x_ticks(const std::vector<std::pair<double, std::string>>& ticks) {
    std::string list;
    std::size_t longest = 0;
    for (const auto& [place, word] : ticks) {
      std::string format;  // gnuplot takes a label for a format of printf
      for (const char letter : word) format.append(letter == '%' ? 2 : 1, letter);
      list += (list.empty() ? "" : ", ") + gnuplot::literal(format) + ' ' + number(place);
      longest = std::max(longest, word.size());
    }
    if (ticks.empty()) return set("format x ''");
    return set("xtics (" + list +
               ((longest + 1) * ticks.size() > 50 ? ") rotate by 40 right" : ")"));
  }

  /// A dashed line across the whole height.
  Figure& vertical(double x) {
    if (!std::isfinite(x)) return *this;
    return set("arrow from " + number(x) + ", graph 0 to " + number(x) +
               ", graph 1 nohead dashtype 2 linecolor rgb " + std::to_string(grey));
  }

  Figure& x_range(double low, double high) { return set("xrange " + range(low, high)); }
  Figure& y_range(double low, double high) { return set("yrange " + range(low, high)); }

  /// Makes a unit as long on one axis as on the other.
  Figure& equal_scales() { return set("size ratio -1"); }

  /// As `plot::save`, for this figure alone.
  bool save(const std::string& path) const;

  std::string script() const {
    return "reset\nset grid linecolor rgb 0xdddddd linetype 1\nset tics nomirror\n"
           "set key below Left reverse samplen 2 width 1 height 0.7\nset autoscale xfix\n"
           "set lmargin 12\nset offsets graph 0.01, graph 0.01, 0, 0\n" +
           settings_ + "plot " + series_ + '\n' + data_;
  }

 private:
  static std::string number(double value) {
    if (!std::isfinite(value)) return "NaN";
    std::ostringstream text;
    text.imbue(std::locale::classic());
    text.precision(15);
    text << value;
    return text.str();
  }

  static std::string range(double low, double high) {
    return '[' + number(low) + ':' + number(high) + ']';
  }

  Figure& set(const std::string& setting) {
    settings_ += "set " + setting + '\n';
    return *this;
  }

  Figure& add(std::initializer_list<const Values*> columns, const std::string& style,
              const std::string& label, std::optional<Colour> colour) {
    const Eigen::Index rows = (*columns.begin())->size();
    for (const Values* column : columns) {
      if (column->size() != rows) throw std::invalid_argument("a series' columns differ in length");
    }
    if (rows == 0) return *this;
    for (Eigen::Index i = 0; i < rows; ++i) {
      for (const Values* column : columns) data_ += number((*column)(i)) + ' ';
      data_ += '\n';
    }
    data_ += "e\n";
    if (!series_.empty()) series_ += ", ";
    series_ += "'-' using " + std::string("1:2:3:4", 2 * columns.size() - 1) + " with " + style +
               (colour ? " linecolor rgb " + std::to_string(*colour) : "") + " title " +
               gnuplot::literal(label);
    return *this;
  }

  std::string settings_;
  std::string series_;
  std::string data_;
};

/// Draws figures in rows of `across`, as PNG or SVG by the file's ending, and says so on standard
/// error. Without gnuplot it says how to get the picture, and returns false. If gnuplot fails it
/// throws, and the file stays as it was.
inline bool save(const std::vector<Figure>& figures, const std::string& path,
                 std::size_t across = 1) {
  using std::to_string;
  const std::size_t down = (figures.size() + across - 1) / across;
  std::string script = "set encoding utf8\nset terminal " + format_of(path) + " size " +
                       to_string(280 + 520 * across) + ',' + to_string(160 + 340 * down) +
                       " noenhanced font 'sans,11' background 'white'\nset multiplot layout " +
                       to_string(down) + ',' + to_string(across) + '\n';
  for (const Figure& figure : figures) script += figure.script();
  const auto picture = gnuplot::run_gnuplot(script + "unset multiplot\n");
  if (!picture) {
    std::cerr << "To get the picture " << path
              << ", install gnuplot (Debian: apt install gnuplot-nox) and run this again.\n";
    return false;
  }
  evidence::replace_file(path, *picture);
  std::cerr << "Wrote the picture " << path << '\n';
  return true;
}

inline bool Figure::save(const std::string& path) const { return plot::save({*this}, path); }

}  // namespace plot
