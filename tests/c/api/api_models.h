/* Small ONNX models for the tests of the public interface, written field by field. */
#ifndef SHAPEC_TESTS_API_MODELS_H
#define SHAPEC_TESTS_API_MODELS_H

#include <stddef.h>
#include <string.h>

typedef struct {
    unsigned char bytes[1024];
    size_t size;
} Message;

static inline void put_varint(Message *message, size_t number)
{
    for (; number >= 0x80; number >>= 7)
        message->bytes[message->size++] = (unsigned char)(number | 0x80);
    message->bytes[message->size++] = (unsigned char)number;
}

static inline void put_int(Message *message, size_t field, size_t value)
{
    put_varint(message, field << 3);
    put_varint(message, value);
}

static inline void put_bytes(Message *message, size_t field, const void *bytes, size_t size)
{
    put_varint(message, field << 3 | 2);
    put_varint(message, size);
    memcpy(message->bytes + message->size, bytes, size);
    message->size += size;
}

/* One field for each word of the text. */
static inline void put_words(Message *message, size_t field, const char *text)
{
    for (size_t length; (length = strcspn(text, " ")); text += length + (text[length] == ' '))
        put_bytes(message, field, text, length);
}

static inline void put_message(Message *message, size_t field, const Message *part)
{
    put_bytes(message, field, part->bytes, part->size);
}

/* A float tensor. Each character of `sizes` is an axis: a digit or a symbol. NULL gives no rank. */
static inline void put_value(Message *graph, size_t field, const char *name, const char *sizes)
{
    Message shape = {0};
    for (const char *size = sizes; size && *size; size++) {
        Message dimension = {0};
        if (*size <= '9')
            put_int(&dimension, 1, (size_t)(*size - '0'));
        else
            put_bytes(&dimension, 2, size, 1);
        put_message(&shape, 1, &dimension);
    }
    Message tensor = {0};
    Message type = {0};
    Message value = {0};
    put_int(&tensor, 1, 1);
    if (sizes)
        put_message(&tensor, 2, &shape);
    put_message(&type, 1, &tensor);
    put_words(&value, 1, name);
    put_message(&value, 2, &type);
    put_message(graph, field, &value);
}

static inline void put_node(Message *graph, const char *op, const char *inputs, const char *output)
{
    Message node = {0};
    put_words(&node, 1, inputs);
    put_words(&node, 2, output);
    put_words(&node, 3, op);
    put_words(&node, 4, op);
    put_message(graph, 1, &node);
}

/* With one of everything: a requirement (k == 4), a size that depends on data, a sequence, an
 * operator without a rule, and a stale annotation. */
static inline Message sample_model(void)
{
    enum { INPUT = 11, OUTPUT = 12, VALUE_INFO = 13 };
    Message graph = {0};
    put_node(&graph, "MatMul", "x w", "product");
    put_node(&graph, "Flatten", "image", "flat");
    put_node(&graph, "NonZero", "product", "found");
    put_node(&graph, "SequenceConstruct", "flat product", "both");
    put_node(&graph, "Mystery", "flat", "lost");
    put_value(&graph, INPUT, "x", "nk");
    put_value(&graph, INPUT, "w", "45");
    put_value(&graph, INPUT, "image", "n3h");
    put_value(&graph, OUTPUT, "flat", NULL);
    put_value(&graph, VALUE_INFO, "product", "15");

    Message opset = {0};
    Message model = {0};
    put_int(&opset, 2, 17);
    put_int(&model, 1, 8);
    put_message(&model, 7, &graph);
    put_message(&model, 8, &opset);
    return model;
}

#endif
