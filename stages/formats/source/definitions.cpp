#include "stages/formats/source/definitions.hpp"

#include "stages/system/text.hpp"

// Not a C++ parser: it follows brackets, which is enough to find where functions start and end in
// code that the compiler has accepted.
namespace stages::formats {
namespace {

// What precedes a `{` or a `;` outside of any function.
struct Head {
  Qualifiers qualifiers;
  bool is_template = false;
  bool is_friend = false;
  bool opens_scope = false;  // a namespace, a class or extern "C"
  bool is_class = false;
  bool initialised = false;
  std::string name;  // as written, with any classes before it
  size_t name_at = 0;
  size_t parameters_at = 0;  // 0 unless it is a function
  size_t end = 0;
};

struct Context {
  std::string scope;
  bool is_template = false;
  bool device = false;
  bool in_class = false;
};

class DefinitionScanner {
 public:
  explicit DefinitionScanner(const Preprocessed& code)
      : code_(code), tokens_(code.tokens()), partner_(tokens_.size(), tokens_.size()) {
    std::vector<size_t> open;
    for (size_t at = 0; at < tokens_.size(); ++at) {
      if (is(at, {"(", "[", "{"})) open.push_back(at);
      if (!is(at, {")", "]", "}"}) || open.empty()) continue;
      partner_[open.back()] = at;
      open.pop_back();
    }
  }

  std::vector<Definition> scan() {
    declarations(0, tokens_.size(), {});
    return std::move(found_);
  }
  std::vector<Declaration> scan_declarations() {
    declarations(0, tokens_.size(), {});
    return std::move(bodiless_);
  }

 private:
  bool is(size_t at, std::initializer_list<std::string_view> texts) const {
    return at < tokens_.size() && one_of(tokens_[at].text, texts);
  }
  bool word(size_t at) const { return at < tokens_.size() && tokens_[at].is_word(); }
  int line(size_t at) const { return tokens_[std::min(at, tokens_.size() - 1)].line->number; }
  // The position after the token, or after the whole group that it opens.
  size_t after(size_t at) const { return is(at, {"(", "[", "{"}) ? partner_[at] + 1 : at + 1; }

  size_t after_angles(size_t at) const {
    int depth = 0;
    for (; at < tokens_.size() && !is(at, {";", ")", "}"}); at = after(at)) {
      depth += int(is(at, {"<"})) - int(is(at, {">"}));
      if (depth == 0) return at + 1;
    }
    return at;
  }

  // Skips `__attribute__((…))` and the like, taking note of CUDA's. Stays put at anything else.
  size_t after_attribute(size_t at, Qualifiers& qualifiers) const {
    if (is(at, {"["}) && is(at + 1, {"["})) return after(at);
    const bool attribute = is(at, {"__attribute__", "__attribute"});
    const bool operand = is(at, {"decltype", "alignas", "_Alignas", "noexcept", "throw", "typeof",
                                 "__typeof__", "explicit", "asm", "__asm__", "requires"});
    if ((!attribute && !operand) || !is(at + 1, {"("})) return at;
    for (auto inner = at + 3; attribute && inner < partner_[at + 1]; inner = after(inner)) {
      qualifiers.global |= is(inner, {"global"});
      qualifiers.device |= is(inner, {"device"});
      qualifiers.host |= is(inner, {"host"});
    }
    return after(at + 1);
  }

  // `a::B<T>::name`, `~B` or `operator+=`; returns the position after it.
  size_t read_name(size_t at, Head& head) const {
    std::string name;
    for (;; name += "::") {
      head.name_at = at;
      if (is(at, {"~"})) name += tokens_[at++].text;
      if (is(at, {"operator"})) {
        do {
          name.append(word(at) && word(at - 1) && at != head.name_at ? " " : "")
              .append(tokens_[at].text);
          ++at;
        } while (at < tokens_.size() &&
                 (!is(at, {"(", ";"}) || (at == head.name_at + 1 && is(at, {"("}))));
        break;
      }
      if (word(at)) name += tokens_[at++].text;
      if (is(at, {"<"})) at = after_angles(at);
      if (!is(at, {"::"})) break;
      ++at;
    }
    head.name = name;
    return at;
  }

  Head read_head(size_t at, size_t limit) const {
    Head head;
    bool is_enum = false;
    bool listing = false;  // base classes, or a constructor's initialisers
    while (at < limit && !is(at, {";"})) {
      const bool member_braces =
          listing && head.parameters_at != 0 && (word(at - 1) || is(at - 1, {">"}));
      if (is(at, {"{"}) && !member_braces && !head.initialised) break;
      if (const auto next = after_attribute(at, head.qualifiers); next != at && !head.initialised) {
        at = next;
      } else if (is(at, {"template"}) && is(at + 1, {"<"})) {
        head.is_template |= !is(at + 2, {">"});
        at = after_angles(at + 1);
      } else if (head.parameters_at != 0 || head.initialised || listing) {
        listing |= is(at, {":"});
        at = after(at);
      } else if (is(at, {"public", "protected", "private"}) && is(at + 1, {":"})) {
        at += 2;
      } else if (is(at, {"namespace", "struct", "class", "union", "enum", "friend", "final"}) ||
                 tokens_[at].text[0] == '"') {
        is_enum |= is(at, {"enum"});
        head.is_friend |= is(at, {"friend"});
        head.is_class |= is(at, {"struct", "class", "union"});
        head.opens_scope |= !is_enum && !is(at, {"friend"});
        if (!is(at++, {"final"})) head.name.clear();
      } else if (word(at) || is(at, {"~"})) {
        at = read_name(at, head);
        if (is(at, {"("}) && !is(at + 1, {"*", "&"})) head.parameters_at = at;
      } else {
        head.initialised = is(at, {"="});
        listing = is(at, {":"});
        at = is(at, {"("}) && is(at + 1, {"*", "&"}) ? at + 1 : after(at);  // void (*f(int))(int)
      }
    }
    head.end = std::min(at, limit);
    return head;
  }

  int count_parameters(size_t open) const {
    if (partner_[open] == open + 1 || (partner_[open] == open + 2 && is(open + 1, {"void"})))
      return 0;
    int count = 1;
    for (auto at = open + 1; at < partner_[open];
         at = is(at, {"<"}) ? after_angles(at) : after(at)) {
      count += int(is(at, {","}));
    }
    return count;
  }

  void declarations(size_t at, size_t limit, const Context& context) {
    while (at < limit) {
      const auto head = read_head(at, limit);
      auto inner = context;
      inner.is_template |= head.is_template;
      if (head.parameters_at != 0) {
        function(at, head, inner);
      } else if (is(head.end, {"{"}) && head.opens_scope) {
        if (!head.name.empty()) inner.scope += head.name + "::";
        inner.in_class = head.is_class;
        declarations(head.end + 1, partner_[head.end], inner);
      } else {
        variables(at, head.end, inner);
        statements(at, head.end, inner);  // an initialiser can hold a lambda
      }
      at = after(head.end);
    }
  }

  // Each name of `extern int a, b[2] = {1, 2};`.
  void variables(size_t at, size_t end, const Context& context) {
    if (is(at, {"typedef", "using", "enum", "namespace", "friend"})) return;
    bool is_extern = false;
    bool in_initialiser = false;
    Qualifiers ignored;
    while (at < end) {
      is_extern |= is(at, {"extern"});
      in_initialiser = is(at, {"="}) || (in_initialiser && !is(at, {","}));
      if (const auto next = after_attribute(at, ignored); next != at) {
        at = next;
      } else if (word(at)) {
        const bool names_type = is(at - 1, {"struct", "class", "union"});
        Head head;
        at = read_name(at, head);
        if (in_initialiser || names_type || !is(at, {"=", ",", ";", "[", "{"})) continue;
        bodiless_.push_back({.name = context.scope + head.name,
                             .file = code_.file_of(*tokens_[head.name_at].line).path,
                             .line = line(head.name_at),
                             .defines = !context.in_class && (!is_extern || is(at, {"=", "{"})),
                             .is_template = context.is_template});
      } else {
        at = after(at);
      }
    }
  }

  void function(size_t start, const Head& head, Context context) {
    if (head.is_friend && context.scope.size() > 2) {
      const auto outer = context.scope.rfind("::", context.scope.size() - 3);
      context.scope.resize(outer == std::string::npos ? 0 : outer + 2);
    }
    const auto classes = head.name.rfind("::", head.name.find("operator"));
    const auto name_start = classes == std::string::npos ? 0 : classes + 2;
    Definition definition{.scope = context.scope + head.name.substr(0, name_start),
                          .name = head.name.substr(name_start),
                          .parameters = count_parameters(head.parameters_at),
                          .written = head.qualifiers};
    // A definition may leave out the qualifiers that its declaration had.
    const auto key =
        fmt::format("{}{}/{}", definition.scope, definition.name, definition.parameters);
    if (!is(head.end, {"{"})) {
      bodiless_.push_back({.name = definition.full_name(),
                           .parameters = definition.parameters,
                           .file = code_.file_of(*tokens_[head.name_at].line).path,
                           .line = line(head.name_at),
                           .is_template = context.is_template});
      const auto [entry, added] = declared_.try_emplace(key, head.qualifiers);
      if (!added && entry->second != head.qualifiers) entry->second = {};  // overloads differ
      return;
    }
    if (!definition.written.any() && declared_.contains(key)) definition.written = declared_[key];
    add(definition, start, head.name_at, head.end, context);
  }

  void add(Definition definition, size_t start, size_t name, size_t body, Context context) {
    const auto defaults =
        std::ranges::contains(tokens_.begin() + long(name), tokens_.begin() + long(body), "=",
                              &Preprocessed::Token::text);
    definition.file = code_.file_of(*tokens_[name].line).path;
    definition.line = line(name);
    definition.first_line = std::min(line(start), definition.line);
    definition.first_body_line = line(body) + int(defaults && line(body - 1) == line(body));
    definition.last_line = line(partner_[body]);
    definition.is_template = context.is_template;
    found_.push_back(definition);
    context.scope.clear();
    context.device =
        definition.written.any() ? !definition.written.host : definition.in_device_code;
    statements(body + 1, partner_[body], context);
  }

  // Lambdas and local classes.
  void statements(size_t at, size_t limit, const Context& context) {
    while (at < limit) {
      if (is(at, {"struct", "class"}) && word(at + 1) && is(at + 2, {"{", ":"}) &&
          !is(at - 1, {"enum"})) {
        const auto end = std::min(after(read_head(at, limit).end), limit);
        declarations(at, end, context);
        at = end;
      } else {
        at = is(at, {"["}) ? lambda(at, context) : at + 1;
      }
    }
  }

  size_t lambda(size_t start, Context context) {
    const bool subscript = start > 0 && (word(start - 1) ? !is(start - 1, {"return"})
                                                         : is(start - 1, {"]", ")", ">", "*"}));
    if (subscript || is(start + 1, {"["}) || is(start - 1, {"["})) return start + 1;
    Definition definition{.in_device_code = context.device};
    auto at = after(start);
    while (at < tokens_.size() && !is(at, {"{", ";", ",", ")", "}", "=", ":", "]"})) {
      const auto next = after_attribute(at, definition.written);
      if (next == at && is(at, {"("})) definition.parameters = count_parameters(at);
      at = next != at ? next : is(at, {"<"}) ? after_angles(at) : after(at);
    }
    if (!is(at, {"{"})) return start + 1;
    add(definition, start, start, at, std::move(context));
    return after(at);
  }

  const Preprocessed& code_;
  const std::vector<Preprocessed::Token>& tokens_;
  std::vector<size_t> partner_;  // of each opening bracket
  std::map<std::string, Qualifiers> declared_;
  std::vector<Definition> found_;
  std::vector<Declaration> bodiless_;
};

}  // namespace

std::vector<Definition> find_definitions(const Preprocessed& code) {
  return DefinitionScanner(code).scan();
}

std::vector<Declaration> find_declarations(const Preprocessed& code) {
  return DefinitionScanner(code).scan_declarations();
}

}  // namespace stages::formats
