/* What the parts of the .pt2 reader share. */
#ifndef SHAPEC_FORMATS_PT2_READER_H
#define SHAPEC_FORMATS_PT2_READER_H

#include "base/json.h"
#include "base/strmap.h"
#include "formats/torch/archive.h"
#include "ir/provenance.h"

typedef struct {
    Model *model;
    Arena *temporary; /* Lasts while the file is read. */
    const Archive *archive;
    Str folder; /* The archive's top folder, with its slash. */
    Str name;   /* The program's name among the archive's models. */
    JsonFile json;
    StrMap words;        /* Targets and keywords, each copied once. */
    Table literal_index; /* Of the nameless constants, by ValueId. */
    StrMap size_index;   /* From SymPy's text to a place in `sizes`. */
    VEC(Str) sizes;
    const Json *dim_names;  /* The names that the user gave to symbols, or NULL. */
    StrMap dim_index;       /* From a symbol to its place there. */
    ValueIdVec user_inputs; /* In the order of the flattened arguments, constant ones too. */
} Reader;

/* One graph. Subgraphs see none of the outer names. */
typedef struct {
    Reader *reader;
    Block *block;
    StrMap values;
} Scope;

/* read.c */

/* False if the archive has no such entry. */
bool pt2_open_json(Reader *reader, const char *entry, JsonFile *file);
/* The JSON that a string holds. NULL if there is no string, or it holds other text. */
const Json *pt2_embedded_json(Reader *reader, const Json *string);

/* records.c: what the archive says about types. */

DType pt2_dtype(int64_t number);
Device pt2_device(const JsonFile *file, const Json *device);
/* An archive keeps no names of Dims, unless shapec.torch put them in the module's metadata. */
void pt2_read_dim_names(Reader *reader, const Json *module);
/* A size as SymPy wrote it, in the syntax of sym/parse.h and with those names. It is terminated,
 * lasts as long as the model, and is empty if it has no integer meaning. */
Str pt2_size_text(Reader *reader, Str recorded);
/* Gives the scope's values the types that the graph records for them. */
void pt2_read_records(Scope *scope, const Json *graph);

/* nodes.c */

/* Its inputs are all in `block->inputs`. */
void pt2_read_graph(Scope *scope, const Json *graph);
/* Reports leave out what has no name, so a result such as None or 3 is called `output_N`. */
void pt2_name_constant_results(Scope *scope);
Provenance pt2_provenance(const Model *model, const Node *node);

/* literals.c */

/* The constant that an argument's variant spells; LITERAL_OTHER for a kind that shapec ignores. */
Literal pt2_literal(Reader *reader, const Json *variant);
/* Whether it is an integer, or a list of them, and one is past int64. Python's have no limit. */
bool pt2_has_wide_integer(const Json *variant);

/* signature.c */

/* Tells the weights from the caller's inputs. */
void pt2_read_signature(Reader *reader, const Json *signature);

/* constraints.c */

void pt2_read_constraints(Reader *reader, const Json *program);

#endif
