/* The rules of ONNX's standard operators, one table for each family.
 *
 * A row serves its operator from version `since` up to that of the next row of the same name. */
#ifndef SHAPEC_FORMATS_ONNX_RULES_TABLES_H
#define SHAPEC_FORMATS_ONNX_RULES_TABLES_H

#include "infer/rule/rule.h"

typedef struct {
    const OpRule *rows;
    size_t count;
} RuleTable;

typedef struct {
    const char *name; /* "" for ai.onnx. */
    int newest;       /* The last version of the operator set that the rules were written for. */
    const RuleTable *const *tables;
    size_t table_count;
} OnnxDomain;

const OnnxDomain *onnx_domains(size_t *count);
void onnx_doubt_operands(Rule *rule);

extern const RuleTable onnx_attention_rules, onnx_control_rules, onnx_convolution_rules,
    onnx_elementwise_rules, onnx_generator_rules, onnx_image_rules, onnx_index_rules,
    onnx_layout_rules, onnx_linear_rules, onnx_ml_rules, onnx_normalization_rules,
    onnx_preview_rules, onnx_recurrent_rules, onnx_reduction_rules, onnx_search_rules,
    onnx_sequence_rules, onnx_signal_rules, onnx_slice_rules, onnx_text_rules, onnx_training_rules;

#endif
