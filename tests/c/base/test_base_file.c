#include "base/base_fixture.h"
#include "base/output.h"

#include <glob.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[] = "/tmp/shapec-test-XXXXXX";

/* Removes the files of the current folder, and says how many there were. */
static size_t remove_files(void)
{
    glob_t found = {0};
    glob("*", 0, NULL, &found);
    size_t count = found.gl_pathc;
    for (size_t i = 0; i < count; i++)
        unlink(found.gl_pathv[i]);
    globfree(&found);
    return count;
}

static int enter_folder(void **state)
{
    (void)state;
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_folder(void **state)
{
    (void)state;
    return rmdir(folder);
}

typedef struct {
    Fixture *fixture;
    const char *path;
    Str contents;
    uint64_t reported;
} Job;

static void note_progress(void *user, uint64_t done, uint64_t total)
{
    assert_true(done <= total);
    ((Job *)user)->reported = done;
}

static void write_job(void *argument)
{
    Job *job = argument;
    Rope rope = {0};
    rope_add(&job->fixture->arena, &rope, job->contents);
    file_write(&job->fixture->context, job->path, &rope, (Progress){note_progress, job});
    assert_int_equal(job->reported, job->contents.size);
}

static void read_job(void *argument)
{
    Job *job = argument;
    assert_true(str_equal(file_read(&job->fixture->arena, job->path), job->contents));
}

static ErrorKind run(Fixture *f, void (*body)(void *), const char *path, Str contents)
{
    return attempt(&f->context, body, &(Job){f, path, contents, 0});
}

static void test_rope_joins_neighbours(void **state)
{
    Fixture *f = *state;
    Str text = STR("abcdef");
    Rope rope = {0};
    rope_add(&f->arena, &rope, str_slice(text, 2, 4));
    rope_add(&f->arena, &rope, str_slice(text, 4, 6));
    rope_add(&f->arena, &rope, STR(""));
    rope_add(&f->arena, &rope, str_slice(text, 0, 1));
    char flat[6] = {0};
    rope_flatten(&rope, flat);
    assert_string_equal(flat, "cdefa");
    assert_int_equal(rope.pieces.count, 2);
}

static void test_file_may_replace_its_own_source_through_a_link(void **state)
{
    Fixture *f = *state;
    assert_int_equal(run(f, write_job, "file", STR("old text")), ERROR_NONE);
    assert_int_equal(chmod("file", 0600) | symlink("file", "link"), 0);
    Str source = file_read(&f->arena, "link");
    assert_int_equal(run(f, write_job, "link", str_slice(source, 4, 8)), ERROR_NONE);

    assert_int_equal(run(f, read_job, "file", STR("text")), ERROR_NONE);
    struct stat status;
    assert_int_equal(stat("file", &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
    assert_int_equal(remove_files(), 2);
}

static void test_failed_write_keeps_the_old_file(void **state)
{
    Fixture *f = *state;
    assert_int_equal(run(f, write_job, "file", STR("old")), ERROR_NONE);
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    (void)signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, usual.rlim_max});
    ErrorKind error = run(f, write_job, "file", STR("too long"));
    setrlimit(RLIMIT_FSIZE, &usual);

    assert_int_equal(error, ERROR_IO);
    assert_string_equal(f->context.message, "file: cannot write: File too large");
    assert_int_equal(run(f, read_job, "file", STR("old")), ERROR_NONE);
    assert_int_equal(remove_files(), 1);
}

static void test_pipes_and_empty_files(void **state)
{
    Fixture *f = *state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    const char *reader = arena_format(&f->arena, "/dev/fd/%d", ends[0]).data;
    const char *writer = arena_format(&f->arena, "/dev/fd/%d", ends[1]).data;
    assert_int_equal(run(f, write_job, writer, STR("piped")), ERROR_NONE);
    close(ends[1]);
    assert_int_equal(run(f, read_job, reader, STR("piped")), ERROR_NONE);
    close(ends[0]);

    assert_int_equal(run(f, write_job, "empty", STR("")), ERROR_NONE);
    assert_int_equal(run(f, read_job, "empty", STR("")), ERROR_NONE);
    assert_int_equal(remove_files(), 1);
}

static void test_errors_name_the_file_and_the_cause(void **state)
{
    Fixture *f = *state;
    assert_int_equal(run(f, read_job, "absent", STR("")), ERROR_IO);
    assert_string_equal(f->context.message, "absent: cannot read: No such file or directory");
    assert_int_equal(run(f, read_job, ".", STR("")), ERROR_IO);
    assert_string_equal(f->context.message, ".: cannot read: Is a directory");
    assert_int_equal(run(f, write_job, "absent/out", STR("x")), ERROR_IO);
    assert_string_equal(f->context.message, "absent/out: cannot write: No such file or directory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(test_rope_joins_neighbours),
        FIXTURE_TEST(test_file_may_replace_its_own_source_through_a_link),
        FIXTURE_TEST(test_failed_write_keeps_the_old_file),
        FIXTURE_TEST(test_pipes_and_empty_files),
        FIXTURE_TEST(test_errors_name_the_file_and_the_cause),
    };
    return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
