#pragma once

// Unicode writes é as one character or, as macOS does, as e and an accent. Both are one letter.

#include <string>
#include <string_view>
#include <utility>

namespace evidence::detail {

inline void append_decomposed(char32_t code, std::u32string& out) {
  // For each combining mark, the Latin, Greek, Cyrillic and kana letters that have it, each
  // followed by the letter without it.
  // clang-format off
  static constexpr std::pair<char32_t, std::u32string_view> marks[] = {
      {0x0300, U"ÀAÈEÌIÒOÙUàaèeìiòoùuǛÜǜüǸNǹnЀЕЍИѐеѝиḔĒḕēṐŌṑōẀWẁwẦÂầâẰĂằăỀÊềêỒÔồôỜƠờơỪƯừưỲYỳy"},
      {0x0301, U"ÁAÉEÍIÓOÚUÝYáaéeíióoúuýyĆCćcĹLĺlŃNńnŔRŕrŚSśsŹZźzǗÜǘüǴGǵgǺÅǻåǼÆǽæǾØǿøΆΑΈΕΉΗΊΙΌΟΎΥ"
               U"ΏΩΐϊάαέεήηίιΰϋόούυώωϓϒЃГЌКѓгќкḈÇḉçḖĒḗēḮÏḯïḰKḱkḾMḿmṌÕṍõṒŌṓōṔPṕpṸŨṹũẂWẃwẤÂấâẮĂắăẾÊ"
               U"ếêỐÔốôỚƠớơỨƯứư"},
      {0x0302, U"ÂAÊEÎIÔOÛUâaêeîiôoûuĈCĉcĜGĝgĤHĥhĴJĵjŜSŝsŴWŵwŶYŷyẐZẑzẬẠậạỆẸệẹỘỌộọ"},
      {0x0303, U"ÃAÑNÕOãañnõoĨIĩiŨUũuṼVṽvẪÂẫâẴĂẵăẼEẽeỄÊễêỖÔỗôỠƠỡơỮƯữưỸYỹy"},
      {0x0304, U"ĀAāaĒEēeĪIīiŌOōoŪUūuǕÜǖüǞÄǟäǠȦǡȧǢÆǣæǬǪǭǫȪÖȫöȬÕȭõȰȮȱȯȲYȳyӢИӣиӮУӯуḠGḡgḸḶḹḷṜṚṝṛ"},
      {0x0306, U"ĂAăaĔEĕeĞGğgĬIĭiŎOŏoŬUŭuЎУЙИйиўуӁЖӂжӐАӑаӖЕӗеḜȨḝȩẶẠặạ"},
      {0x0307, U"ĊCċcĖEėeĠGġgİIŻZżzȦAȧaȮOȯoḂBḃbḊDḋdḞFḟfḢHḣhṀMṁmṄNṅnṖPṗpṘRṙrṠSṡsṤŚṥśṦŠṧšṨṢṩṣṪTṫtẆW"
               U"ẇwẊXẋxẎYẏyẛſ"},
      {0x0308, U"ÄAËEÏIÖOÜUäaëeïiöoüuÿyŸYΪΙΫΥϊιϋυϔϒЁЕЇІёеїіӒАӓаӚӘӛәӜЖӝжӞЗӟзӤИӥиӦОӧоӪӨӫөӬЭӭэӰУӱуӴЧ"
               U"ӵчӸЫӹыḦHḧhṎÕṏõṺŪṻūẄWẅwẌXẍxẗt"},
      {0x0309, U"ẢAảaẨÂẩâẲĂẳăẺEẻeỂÊểêỈIỉiỎOỏoỔÔổôỞƠởơỦUủuỬƯửưỶYỷy"},
      {0x030A, U"ÅAåaŮUůuẘwẙy"},
      {0x030B, U"ŐOőoŰUűuӲУӳу"},
      {0x030C, U"ČCčcĎDďdĚEěeĽLľlŇNňnŘRřrŠSšsŤTťtŽZžzǍAǎaǏIǐiǑOǒoǓUǔuǙÜǚüǦGǧgǨKǩkǮƷǯʒǰjȞHȟh"},
      {0x030F, U"ȀAȁaȄEȅeȈIȉiȌOȍoȐRȑrȔUȕuѶѴѷѵ"},
      {0x0311, U"ȂAȃaȆEȇeȊIȋiȎOȏoȒRȓrȖUȗu"},
      {0x031B, U"ƠOơoƯUưu"},
      {0x0323, U"ḄBḅbḌDḍdḤHḥhḲKḳkḶLḷlṂMṃmṆNṇnṚRṛrṢSṣsṬTṭtṾVṿvẈWẉwẒZẓzẠAạaẸEẹeỊIịiỌOọoỢƠợơỤUụuỰƯựư"
               U"ỴYỵy"},
      {0x0324, U"ṲUṳu"},
      {0x0325, U"ḀAḁa"},
      {0x0326, U"ȘSșsȚTțt"},
      {0x0327, U"ÇCçcĢGģgĶKķkĻLļlŅNņnŖRŗrŞSşsŢTţtȨEȩeḐDḑdḨHḩh"},
      {0x0328, U"ĄAąaĘEęeĮIįiŲUųuǪOǫo"},
      {0x032D, U"ḒDḓdḘEḙeḼLḽlṊNṋnṰTṱtṶUṷu"},
      {0x032E, U"ḪHḫh"},
      {0x0330, U"ḚEḛeḬIḭiṴUṵu"},
      {0x0331, U"ḆBḇbḎDḏdḴKḵkḺLḻlṈNṉnṞRṟrṮTṯtẔZẕzẖh"},
      {0x3099, U"がかぎきぐくげけごこざさじしずすぜせぞそだたぢちづつでてどとばはびひぶふべへぼほ"
               U"ゔうゞゝガカギキグクゲケゴコザサジシズスゼセゾソダタヂチヅツデテドトバハビヒブフ"
               U"ベヘボホヴウヷワヸヰヹヱヺヲヾヽ"},
      {0x309A, U"ぱはぴひぷふぺへぽほパハピヒプフペヘポホ"},
  };
  // clang-format on
  if (code >= 0xAC00 && code <= 0xD7A3) {  // A Hangul syllable is two or three letters.
    const char32_t syllable = code - 0xAC00;
    out += {0x1100 + syllable / 588, 0x1161 + syllable % 588 / 28};
    if (syllable % 28 > 0) out += 0x11A7 + syllable % 28;
    return;
  }
  if (code >= 0xFF01 && code <= 0xFF5E) code -= 0xFEE0;  // the full-width forms of ASCII
  for (const auto& [mark, pairs] : marks) {
    for (std::size_t i = 0; code >= 0xC0 && i < pairs.size(); i += 2) {
      if (pairs[i] != code) continue;
      append_decomposed(pairs[i + 1], out);
      out += mark;
      return;
    }
  }
  out += code;
}

/// Bytes that are equal for two UTF-8 texts that differ only in how their accents are composed.
inline std::string decomposed_key(std::string_view text) {
  std::u32string codes;
  for (std::size_t i = 0; i < text.size();) {
    char32_t code = static_cast<unsigned char>(text[i++]);
    const unsigned more = code < 0xC0 ? 0 : code < 0xE0 ? 1 : code < 0xF0 ? 2 : 3;
    if (more > 0) code &= 0x3FU >> more;
    for (unsigned k = 0; k < more && i < text.size(); ++k)
      code = code << 6U | (static_cast<unsigned char>(text[i++]) & 0x3FU);
    append_decomposed(code, codes);
  }
  std::string key;
  for (const char32_t code : codes) {
    if (code >= 0x80) key += '\xFF' + std::to_string(code) + ';';
    if (code < 0x80) key += static_cast<char>(code);
  }
  return key;
}

}  // namespace evidence::detail
