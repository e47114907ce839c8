#include "formats/pt2/sympy.h"

#include "base/limits.h"

enum { LARGEST_EXPONENT = 8, LONGEST_POWER = 4096 };

typedef struct {
    const char *name, *open, *separator;
} Spelling;

/* SymPy's Mod is for operands that are not negative, where it agrees with Python's. */
static const Spelling spellings[] = {
    {"Add", "(", " + "},       {"Mul", "(", "*"},     {"FloorDiv", "(", " // "},
    {"CleanDiv", "(", " // "}, {"Mod", "(", " % "},   {"PythonMod", "(", " % "},
    {"Min", "min(", ", "},     {"Max", "max(", ", "}, {"min", "min(", ", "},
    {"max", "max(", ", "},     {"Abs", "abs(", ", "},
};

typedef struct {
    Str rest;
    Text out;
    int depth;
} Translator;

static bool translate_operand(Translator *translator);

static bool take(Translator *translator, const char *prefix)
{
    translator->rest = str_trim(translator->rest);
    return str_take_prefix(&translator->rest, prefix);
}

static Str take_word(Translator *translator)
{
    Str rest = str_trim(translator->rest);
    size_t size = 0;
    while (size < rest.size && char_is_word(rest.data[size]))
        size++;
    translator->rest = str_slice(rest, size, rest.size);
    return str_slice(rest, 0, size);
}

/* Turns the operand that the output holds from `start` on into its power. */
static bool raise_to(Translator *translator, size_t start, Str exponent_text)
{
    Text *out = &translator->out;
    int64_t exponent;
    if (!str_to_int(exponent_text, &exponent) || exponent < 1 || exponent > LARGEST_EXPONENT ||
        out->size - start > LONGEST_POWER)
        return false;
    Str base = arena_str(out->arena, (Str){out->data + start, out->size - start});
    out->size = start;
    for (int64_t i = 0; i < exponent; i++) {
        text_char(out, i ? '*' : '(');
        text_str(out, base);
    }
    text_char(out, ')');
    return true;
}

/* infix = {"-"} operand ["**" digits] {operator infix} */
static bool translate_infix(Translator *translator)
{
    static const char *const operators[] = {"+", "-", "*", "//", "%"};
    for (size_t found = 0; found < COUNT_OF(operators);) {
        while (take(translator, "-"))
            text_char(&translator->out, '-');
        size_t start = translator->out.size;
        if (!translate_operand(translator) ||
            (take(translator, "**") && !raise_to(translator, start, take_word(translator))))
            return false;
        for (found = 0; found < COUNT_OF(operators) && !take(translator, operators[found]);)
            found++;
        if (found < COUNT_OF(operators))
            text_format(&translator->out, " %s ", operators[found]);
    }
    return true;
}

/* An argument, in brackets unless it is a name or a number. */
static bool translate_argument(Translator *translator)
{
    Text *out = &translator->out;
    size_t start = out->size;
    text_char(out, '(');
    if (!translate_infix(translator))
        return false;
    Translator written = {.rest = {out->data + start + 1, out->size - start - 1}};
    Str word = take_word(&written);
    if (written.rest.size) {
        text_char(out, ')');
    } else {
        memmove(out->data + start, word.data, word.size);
        out->size--;
    }
    return true;
}

/* After "Symbol(": the name in quotes, then assumptions that the ranges state better. */
static bool translate_symbol(Translator *translator)
{
    Str name = take(translator, "'") ? take_word(translator) : (Str){0};
    text_str(&translator->out, name);
    Str rest = translator->rest;
    translator->rest = str_slice(rest, str_find(rest, ')'), rest.size);
    return name.size && take(translator, ")");
}

static bool translate_power(Translator *translator)
{
    size_t start = translator->out.size;
    if (!translate_argument(translator) || !take(translator, ","))
        return false;
    bool is_wrapped = take(translator, "Integer(");
    return raise_to(translator, start, take_word(translator)) &&
           (!is_wrapped || take(translator, ")")) && take(translator, ")");
}

static bool translate_call(Translator *translator, Str name)
{
    if (str_is(name, "Symbol"))
        return translate_symbol(translator);
    if (str_is(name, "Pow") || str_is(name, "PowByNatural"))
        return translate_power(translator);
    if (!name.size || str_is(name, "Integer") || str_is(name, "Identity"))
        return translate_argument(translator) && take(translator, ")");
    for (const Spelling *spelling = spellings; spelling < spellings + COUNT_OF(spellings);
         spelling++) {
        if (!str_is(name, spelling->name))
            continue;
        text_add(&translator->out, spelling->open);
        bool is_valid = translate_argument(translator);
        while (is_valid && take(translator, ",")) {
            text_add(&translator->out, spelling->separator);
            is_valid = translate_argument(translator);
        }
        text_char(&translator->out, ')');
        return is_valid && take(translator, ")");
    }
    return false;
}

/* operand = word | [word] "(" infix {"," infix} ")" */
static bool translate_operand(Translator *translator)
{
    Str word = take_word(translator);
    if (!take(translator, "(")) {
        text_str(&translator->out, word);
        return word.size > 0;
    }
    bool is_valid = ++translator->depth < LIMIT_NESTING / 2 && translate_call(translator, word);
    translator->depth--;
    return is_valid;
}

Str sympy_translate(Arena *arena, Str text)
{
    Translator translator = {.rest = text, .out = {.arena = arena}};
    bool is_valid = translate_infix(&translator) && !str_trim(translator.rest).size;
    return is_valid ? text_view(&translator.out) : (Str){0};
}

Str sympy_take_token(Str *text)
{
    size_t size = 1;
    while (char_is_word(text->data[0]) && size < text->size && char_is_word(text->data[size]))
        size++;
    Str token = str_slice(*text, 0, size);
    *text = str_slice(*text, size, text->size);
    return token;
}

bool sympy_is_name(Str text)
{
    static const char *const keywords[] = {"min", "max", "abs", "isqrt", "and",
                                           "or",  "not", "if",  "else",  NULL};
    Str rest = text;
    return text.size && char_is_word(text.data[0]) && !char_is_digit(text.data[0]) &&
           sympy_take_token(&rest).size == text.size && !str_is_among(text, keywords);
}
