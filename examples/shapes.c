/* Prints a model's outputs and the conditions on its input sizes.
 *
 *     cc shapes.c $(pkg-config --cflags --libs shapec) -o shapes && ./shapes model.onnx
 */
#include <shapec/shapec.h>
#include <stdio.h>

static void print_results(const shapec_results *results)
{
    for (size_t i = 0; i < results->output_count; i++)
        printf("%s: %s\n", results->outputs[i]->name.data, results->outputs[i]->type->text.data);
    for (size_t i = 0; i < results->requirement_count; i++)
        printf("requires %s\n", results->requirements[i]->text.data);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: shapes MODEL\n", stderr);
        return 2;
    }
    shapec_context *context = NULL;
    shapec_model *model = NULL;
    shapec_analysis *analysis = NULL;
    const shapec_results *results = NULL;

    bool success = shapec_context_new(NULL, NULL, &context) == SHAPEC_OK &&
                   shapec_model_open(context, argv[1], NULL, &model) == SHAPEC_OK &&
                   shapec_analyze(model, NULL, &analysis) == SHAPEC_OK &&
                   shapec_analysis_results(analysis, &results) == SHAPEC_OK;
    if (success)
        print_results(results);
    else
        fprintf(stderr, "error: %s\n", shapec_error(context));

    shapec_analysis_free(analysis);
    shapec_model_free(model);
    shapec_context_free(context);
    return success ? 0 : 1;
}
