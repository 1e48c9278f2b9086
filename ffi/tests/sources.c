/* A catalog that follows its file. The tests run in a temporary folder. */

#include "support.h"

#include <glob.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define FILE_NAME "tools.json"
#define PROPERTY(key, token) "\"" key "\":{\"type\":\"string\",\"x-mcp-header\":\"" token "\"}"
#define TOOLS(properties)                                                                          \
    "{\"tools\":[{\"name\":\"t\",\"inputSchema\":{\"properties\":{" properties "}}}]}"

/* Of equal length, so that the size does not give a change away. */
static const char mirrors_a[] = TOOLS(PROPERTY("a", "X")), mirrors_b[] = TOOLS(PROPERTY("b", "X"));

static const mhg_header headers[] = {MODERN, HEADER("Mcp-Name", "t"), HEADER("Mcp-Param-X", "1")};
static const char call_with_a[] = CALL("t", "\"a\":\"1\"");

/* ASan calls these on each malloc and free, Rust's included. */
int __sanitizer_install_malloc_and_free_hooks(void (*)(const void *, size_t),
                                              void (*)(const void *));

typedef struct {
    int lines[MHG_LOG_INFO + 1];
    char text[2048];
} journal;

static void note(void *context, uint32_t level, mhg_str line) {
    journal *log = context;
    size_t used = strlen(log->text);
    log->lines[level]++;
    snprintf(log->text + used, sizeof log->text - used, "%.*s\n", (int)line.len, line.data);
}

static void save(const char *text) {
    FILE *file = fopen(FILE_NAME, "w");
    EXPECT(file != NULL && fputs(text, file) >= 0 && fclose(file) == 0);
}

static mhg_source *open_on(const char *text, const mhg_host *host) {
    mhg_settings settings = settings_with("tools", FILE_NAME);
    mhg_source *source;
    save(text);
    EXPECT(mhg_source_open(&settings, host, &source, NULL) == MHG_OK);
    return source;
}

static bool guard_mirrors_a(const mhg_guard *guard) {
    trial run = new_trial(guard, &POST(headers));
    mhg_result result = whole(&run, guard, POST(headers), call_with_a);
    EXPECT(result == MHG_PASS || is(variable(run.check, "reason"), "header_unexpected"));
    end_trial(run);
    return result == MHG_PASS;
}

static bool source_mirrors_a(const mhg_source *source) {
    const mhg_guard *guard = mhg_source_acquire(source);
    bool answer = guard_mirrors_a(guard);
    mhg_guard_release(guard);
    return answer;
}

static void await(const mhg_source *source, bool mirrors) {
    for (int tries = 0; source_mirrors_a(source) != mirrors; tries++) {
        EXPECT(tries < 2000);
        usleep(10000);
    }
}

static void expect_open_to_fail(const char *path, const char *cause) {
    mhg_settings settings = settings_with("tools", path);
    mhg_buffer error = new_buffer(MHG_MAX_TEXT);
    mhg_source *source;
    EXPECT(mhg_source_open(&settings, NULL, &source, &error) == MHG_ERROR_CATALOG);
    EXPECT(source == NULL && holds(error, path) && holds(error, cause));
    free(error.data);
}

static void a_bad_file_fails_the_start(void) {
    save("{\"tools\": [\n}");
    expect_open_to_fail(FILE_NAME, "line 2");
    expect_open_to_fail("absent.json", "No such file");
    EXPECT(mkfifo("pipe", 0600) == 0);
    expect_open_to_fail("pipe", "not a regular file");
}

static void a_request_keeps_the_catalog_that_it_began_with(void) {
    mhg_source *source = open_on(mirrors_a, NULL);
    const mhg_guard *guard = mhg_source_acquire(source);
    save(mirrors_b);
    EXPECT(mhg_source_refresh(source, NULL) == MHG_OK && !source_mirrors_a(source));
    mhg_source_close(source);
    EXPECT(guard_mirrors_a(guard));
    mhg_guard_release(guard);
}

static void expect_news(const mhg_source *source, int errors, int loads) {
    journal log = {0};
    for (int i = 0; i < 3; i++) {
        EXPECT(mhg_source_refresh(source, &(mhg_host){&log, note, NULL}) == MHG_OK);
    }
    EXPECT(log.lines[MHG_LOG_ERROR] == errors && log.lines[MHG_LOG_INFO] == loads);
    EXPECT(source_mirrors_a(source));
}

static void each_change_is_logged_once(void) {
    mhg_source *source = open_on(mirrors_a, NULL);
    save(mirrors_a);
    expect_news(source, 0, 0);
    save("{");
    expect_news(source, 1, 0);
    save(""); /* as an editor leaves it for a moment */
    expect_news(source, 1, 0);
    EXPECT(unlink(FILE_NAME) == 0);
    expect_news(source, 1, 0);
    save(mirrors_a);
    expect_news(source, 0, 1);
    mhg_source_close(source);
}

static void a_change_of_directory_does_not_lose_the_file(void) {
    mhg_source *source = open_on(mirrors_a, NULL);
    EXPECT(mkdir("elsewhere", 0700) == 0 && chdir("elsewhere") == 0);
    expect_news(source, 0, 0);
    EXPECT(chdir("..") == 0);
    mhg_source_close(source);
}

static mhg_str cure_underscores(void *context, mhg_str header) {
    (void)context;
    return str(memchr(header.data, '_', header.len) != NULL ? "keep them" : "");
}

static void faults_of_a_tool_are_logged(void) {
    journal log = {0};
    const char *tools =
        TOOLS(PROPERTY("a", "A-B") "," PROPERTY("b", "A_B") "," PROPERTY("c\\n", " "));
    mhg_source_close(open_on(tools, &(mhg_host){&log, note, cure_underscores}));
    EXPECT(strstr(log.text, "tool \"t\", property \"c\\n\": "));
    EXPECT(strstr(log.text, "drops the header Mcp-Param-A_B; set `keep them`"));
    EXPECT(strstr(log.text, "Mcp-Param-A_B gets no variable") && !strstr(log.text, "A-B"));

    mhg_source_close(open_on("{\"tools\":[],\"nextCursor\":\"2\"}", &(mhg_host){&log, note, NULL}));
    EXPECT(strstr(log.text, "nextCursor"));
}

static atomic_bool is_done;

static void *check_until_done(void *source) {
    while (!is_done) {
        source_mirrors_a(source);
        usleep(100);
    }
    return NULL;
}

static void a_thread_follows_while_others_check(void) {
    mhg_source *source = open_on(mirrors_a, NULL);
    pthread_t threads[3];
    EXPECT(mhg_source_follow(source, NULL) == MHG_OK);
    for (size_t i = 0; i < COUNT(threads); i++) {
        EXPECT(pthread_create(&threads[i], NULL, check_until_done, source) == 0);
    }
    for (int i = 0; i < 200; i++) {
        save(i % 2 ? mirrors_a : mirrors_b);
        mhg_source_refresh(source, NULL);
    }
    await(source, true);
    save(mirrors_b);
    await(source, false);

    is_done = true;
    for (size_t i = 0; i < COUNT(threads); i++) {
        EXPECT(pthread_join(threads[i], NULL) == 0);
    }
    mhg_source_close(source);
}

static void expect_of_a_child(void (*work)(mhg_source *), mhg_source *source) {
    pid_t child = fork();
    if (child == 0) {
        work(source);
        mhg_source_close(source);
        _exit(0);
    }
    int status;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

static void follow_a_change(mhg_source *source) {
    EXPECT(mhg_source_follow(source, NULL) == MHG_OK);
    save(mirrors_a);
    await(source, true);
}

static sem_t has_begun, may_end;

static void dawdle(void *context, uint32_t level, mhg_str line) {
    (void)context, (void)level, (void)line;
    sem_post(&has_begun);
    sem_wait(&may_end);
    sem_post(&may_end);
}

static void a_child_follows_though_forked_in_the_middle_of_a_look(void) {
    mhg_source *source = open_on(mirrors_a, NULL);
    EXPECT(sem_init(&has_begun, 0, 0) == 0 && sem_init(&may_end, 0, 0) == 0);
    save(mirrors_b);
    EXPECT(mhg_source_follow(source, &(mhg_host){NULL, dawdle, NULL}) == MHG_OK);
    sem_wait(&has_begun);
    expect_of_a_child(follow_a_change, source);
    sem_post(&may_end);
    mhg_source_close(source);
}

static void catch_up_with_a_broken_file(mhg_source *source) {
    journal log = {0};
    EXPECT(mhg_source_catch_up(source, &(mhg_host){&log, note, NULL}) == MHG_OK);
    EXPECT(log.lines[MHG_LOG_ERROR] == 1 && strstr(log.text, "refuses every tool call"));

    const mhg_guard *guard = mhg_source_acquire(source);
    trial run = new_trial(guard, NULL);
    EXPECT(whole(&run, guard, POST(headers), call_with_a) == MHG_REFUSED);
    end_trial(run);
    mhg_guard_release(guard);

    save(mirrors_a);
    expect_news(source, 0, 1);
}

static void a_late_worker_does_not_trust_the_catalog_that_it_inherits(void) {
    mhg_settings settings = settings_with("unknown_tools", "pass");
    mhg_source *source;
    save(mirrors_a);
    EXPECT(mhg_settings_set(&settings, str("tools"), str(FILE_NAME), NULL) == MHG_OK);
    EXPECT(mhg_source_open(&settings, NULL, &source, NULL) == MHG_OK);
    EXPECT(mhg_source_catch_up(source, NULL) == MHG_OK && source_mirrors_a(source));
    save("{");
    expect_of_a_child(catch_up_with_a_broken_file, source);
    mhg_source_close(source);
}

static size_t thread_count(void) {
    glob_t threads;
    EXPECT(glob("/proc/self/task/*", 0, NULL, &threads) == 0);
    size_t count = threads.gl_pathc;
    globfree(&threads);
    return count;
}

static void sources_of_one_file_share_a_thread_and_the_host_fetches_its_lines(void) {
    mhg_source *sources[5];
    size_t before = thread_count();
    for (size_t i = 0; i < COUNT(sources); i++) {
        sources[i] = open_on(mirrors_a, NULL);
    }
    for (size_t i = 0; i < COUNT(sources); i++) {
        EXPECT(mhg_source_follow(sources[i], NULL) == MHG_OK);
    }
    EXPECT(thread_count() <= before + 1);
    mhg_source_close(sources[0]);

    journal log = {0};
    save(mirrors_b);
    for (int tries = 0; log.lines[MHG_LOG_INFO] == 0; tries++) {
        EXPECT(tries < 2000 && usleep(10000) == 0);
        EXPECT(mhg_source_news(sources[1], &(mhg_host){&log, note, NULL}) == MHG_OK);
    }
    for (size_t i = 1; i < COUNT(sources); i++) {
        EXPECT(mhg_source_news(sources[i], &(mhg_host){&log, note, NULL}) == MHG_OK);
        EXPECT(!source_mirrors_a(sources[i]) && log.lines[MHG_LOG_INFO] == 1);
        mhg_source_close(sources[i]);
    }
}

static void a_file_that_has_broken_fails_a_second_source(void) {
    mhg_source *source = open_on(mirrors_a, NULL);
    save("{\"tools\": [\n}");
    expect_open_to_fail(FILE_NAME, "line 2");
    expect_news(source, 1, 0);
    mhg_source_close(source);
}

static void a_flood_of_faults_is_cut_short(void) {
    char tools[150 * 128] = "[";
    for (int i = 0; i < 150; i++) {
        sprintf(strchr(tools, 0), "{\"name\":\"t%d\",\"inputSchema\":{\"properties\":{%s}}}%c", i,
                PROPERTY("a", " "), i < 149 ? ',' : ']');
    }
    journal log = {0};
    mhg_source_close(open_on(tools, &(mhg_host){&log, note, NULL}));
    EXPECT(log.lines[MHG_LOG_WARNING] == 101 && log.lines[MHG_LOG_INFO] == 1);
}

static atomic_int allocations;

static void count_malloc(const void *block, size_t size) {
    (void)block, (void)size;
    allocations++;
}

static void ignore_free(const void *block) {
    (void)block;
}

static void a_request_allocates_nothing(void) {
    EXPECT(__sanitizer_install_malloc_and_free_hooks(count_malloc, ignore_free));
    mhg_source *source = open_on(mirrors_a, NULL);
    const mhg_guard *guard = mhg_source_acquire(source);
    trial run = new_trial(guard, NULL);
    mhg_buffer text = new_buffer(MHG_MAX_TEXT);
    EXPECT(atomic_exchange(&allocations, 0) > 0);

    mhg_guard_release(mhg_source_acquire(source));
    EXPECT(whole(&run, guard, POST(headers), call_with_a) == MHG_PASS);
    EXPECT(is(variable(run.check, "param_x"), "1"));
    EXPECT(whole(&run, guard, POST(headers), CALL("t", "")) == MHG_REFUSED);
    EXPECT(mhg_check_reply(run.check, &text) == MHG_OK);
    EXPECT(mhg_check_log_line(run.check, &text) == MHG_OK);
    EXPECT(allocations == 0);

    free(text.data);
    end_trial(run);
    mhg_guard_release(guard);
    mhg_source_close(source);
}

static void null_is_no_source(void) {
    mhg_settings settings = settings_with(NULL, NULL);
    mhg_source *source;
    EXPECT(mhg_source_open(NULL, NULL, &source, NULL) == MHG_ERROR_NULL && source == NULL);
    EXPECT(mhg_source_open(&settings, NULL, NULL, NULL) == MHG_ERROR_NULL);
    EXPECT(mhg_source_refresh(NULL, NULL) == MHG_ERROR_NULL);
    EXPECT(mhg_source_follow(NULL, NULL) == MHG_ERROR_NULL && mhg_source_acquire(NULL) == NULL);
    EXPECT(mhg_source_news(NULL, NULL) == MHG_ERROR_NULL);
    EXPECT(mhg_source_catch_up(NULL, NULL) == MHG_ERROR_NULL);
    mhg_source_close(NULL);
}

void test_sources(void) {
    a_bad_file_fails_the_start();
    a_request_keeps_the_catalog_that_it_began_with();
    each_change_is_logged_once();
    a_change_of_directory_does_not_lose_the_file();
    faults_of_a_tool_are_logged();
    a_thread_follows_while_others_check();
    a_child_follows_though_forked_in_the_middle_of_a_look();
    a_late_worker_does_not_trust_the_catalog_that_it_inherits();
    sources_of_one_file_share_a_thread_and_the_host_fetches_its_lines();
    a_file_that_has_broken_fails_a_second_source();
    a_flood_of_faults_is_cut_short();
    a_request_allocates_nothing();
    null_is_no_source();
}
