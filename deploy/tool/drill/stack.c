#include "deploy/tool/drill/stack.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "deploy/tool/complain.h"

enum { BUILD_LIMIT_SECONDS = 3600, FIRST_SUBNET = 80, SUBNETS = 176 };

/* Takes the stack's name and file, and then the arguments. */
#define COMPOSE(stack, ...)                                                                                  \
    (WORDS("docker", (stack)->has_plugin ? "compose" : "docker-compose", "--project-name", (stack)->name,    \
           "--file", (stack)->compose_file.text, __VA_ARGS__) +                                              \
     !(stack)->has_plugin)

/* Links are resolved, because Compose looks for the source from where the file is. */
static bool use_compose_file(struct stack *stack, const char *name) {
    return (access(name, R_OK) == 0 && realpath(name, stack->compose_file.text) != NULL) ||
           complain("could not read %s: %s; name lapse's deploy/compose.yaml with --file", name,
                    strerror(errno));
}

static bool find_compose_file(struct stack *stack) {
    if (stack->given_file != NULL)
        return use_compose_file(stack, stack->given_file);
    struct path folder;
    if (!path_find_own_folder(&folder))
        return false;
    struct path built = path_format("%s/lapse-compose.yaml", folder.text);
    struct path installed = path_format("%s/" LAPSE_DATA_FOLDER "/deploy/compose.yaml", folder.text);
    return use_compose_file(stack, access(built.text, F_OK) == 0 ? built.text : installed.text);
}

static bool find_docker(struct stack *stack) {
    if (!program_try(WORDS("docker", "--version"), NULL))
        return complain("a drill needs Docker, and there is no docker program");
    if (!program_try(WORDS("docker", "version"), NULL))
        return complain("a drill needs Docker, and its engine does not answer; `docker version` says why");
    stack->has_plugin = program_try(WORDS("docker", "compose", "version"), NULL);
    return stack->has_plugin || program_try(WORDS("docker-compose", "--version"), NULL) ||
           complain("a drill needs Docker Compose, and neither `docker compose` nor `docker-compose` runs");
}

/* Runs the command with the lines of another's output as further arguments, unless there are none. */
static bool for_all_listed(const char *const *lister, const char *const *command, struct buffer *output) {
    struct buffer list = {0}, words = {0};
    bool is_done = program_run(lister, &list);
    for (const char *const *word = command; *word != NULL; word++)
        *BUFFER_PUSH(&words, const char *) = *word;
    for (char *rest = NULL, *line = strtok_r(list.data, "\n", &rest); line != NULL;
         line = strtok_r(NULL, "\n", &rest))
        *BUFFER_PUSH(&words, const char *) = line;
    *BUFFER_PUSH(&words, const char *) = NULL;
    is_done = is_done && (list.size == 0 || program_run(BUFFER_ITEMS(&words, const char *), output));
    buffer_release(&words);
    buffer_release(&list);
    return is_done;
}

static bool choose_subnet(char *net, size_t size) {
    struct buffer taken = {0};
    bool is_listed = for_all_listed(
        WORDS("docker", "network", "ls", "--quiet"),
        WORDS("docker", "network", "inspect", "--format", "{{range .IPAM.Config}}{{.Subnet}} {{end}}"),
        &taken);
    bool is_free = false;
    /* Drills that start together begin at different places. */
    for (int i = 0; is_listed && !is_free && i < SUBNETS; i++) {
        snprintf(net, size, "10.63.%d", FIRST_SUBNET + (getpid() + i) % SUBNETS);
        is_free = memmem(buffer_bytes(&taken).data, taken.size, net, strlen(net)) == NULL;
    }
    buffer_release(&taken);
    return is_listed && (is_free || complain("every subnet from 10.63.%d.0 up is in use", FIRST_SUBNET));
}

static void place(struct container *container, const char *kind, int index, const char *net, int tens) {
    snprintf(container->service, sizeof container->service, "%s%d", kind, index + 1);
    snprintf(container->ip, sizeof container->ip, "%s.%d%d", net, tens, index + 1);
}

static bool plan(struct stack *stack) {
    char net[sizeof "255.255.255"];
    unsigned tag = 0;
    if (!choose_subnet(net, sizeof net))
        return false;
    if (getentropy(&tag, sizeof tag) != 0)
        return complain("could not make up a name: %s", strerror(errno));
    snprintf(stack->name, sizeof stack->name, "lapse-drill-%08x", tag);
    snprintf(stack->label, sizeof stack->label, "com.docker.compose.project=%s", stack->name);
    snprintf(stack->client, sizeof stack->client, "%s-client", stack->name);
    for (int i = 0; i < STACK_NODES; i++)
        place(&stack->nodes[i], "node", i, net, 1);
    for (int i = 0; i < STACK_SENTINELS; i++)
        place(&stack->sentinels[i], "sentinel", i, net, 2);

    static const char *const ports[] = {"LAPSE_NODE1_PORT",     "LAPSE_NODE2_PORT",
                                        "LAPSE_NODE3_PORT",     "LAPSE_SENTINEL1_PORT",
                                        "LAPSE_SENTINEL2_PORT", "LAPSE_SENTINEL3_PORT"};
    for (size_t i = 0; i < COUNT_OF(ports); i++)
        setenv(ports[i], "", false); /* Any that is free. */
    setenv("LAPSE_NET", net, true);
    setenv("LAPSE_SERVER", stack->runs_redis ? "redis-server" : "lapse-server", true);
    setenv("LAPSE_SKEW_FILE", stack->has_skew ? STACK_SKEW_FILE : "", true);
    setenv("LAPSE_IMAGE", "lapse-stack", false);
    stack->image = getenv("LAPSE_IMAGE");
    return true;
}

static bool build_image(const struct stack *stack) {
    fputs("Building the image, which takes a few minutes the first time.\n", stderr);
    struct program build;
    program_start(&build, COMPOSE(stack, "build", "--force-rm"), BUILD_LIMIT_SECONDS);
    build.ends_on_stop = true;
    bool is_built = program_finish(&build) == 0;
    if (!is_built && !is_asked_to_stop()) {
        complain("could not build the image");
        program_show_last_words(&build);
    }
    program_release(&build);
    return is_built && !is_asked_to_stop();
}

/* The two kinds of Compose name containers differently, but label them alike. */
static bool identify(const struct stack *stack, struct container *container) {
    struct buffer project = {0}, service = {0}, id = {0};
    buffer_printf(&project, "label=%s", stack->label);
    buffer_printf(&service, "label=com.docker.compose.service=%s", container->service);
    bool is_found =
        program_run(WORDS("docker", "ps", "--quiet", "--filter", project.data, "--filter", service.data),
                    &id) &&
        (id.size > 0 || complain("%s is not running", container->service));
    snprintf(container->id, sizeof container->id, "%.12s", id.data);
    buffer_release(&project);
    buffer_release(&service);
    buffer_release(&id);
    return is_found;
}

static bool start_client(const struct stack *stack) {
    char network[64], volume[64];
    snprintf(network, sizeof network, "%s_default", stack->name);
    snprintf(volume, sizeof volume, "%s_password:/password:ro", stack->name);
    return program_run(WORDS("docker", "run", "--detach", "--name", stack->client, "--label", stack->label,
                             "--network", network, "--volume", volume, stack->image, "sleep", "infinity"),
                       NULL);
}

bool stack_start(struct stack *stack) {
    if (!find_compose_file(stack) || !find_docker(stack) || !plan(stack) || !build_image(stack))
        return false;
    fprintf(stderr, "Starting %s.\n", stack->name);
    bool is_up = program_run(COMPOSE(stack, "up", "--detach", "--no-build"), NULL) && start_client(stack);
    for (int i = 0; is_up && i < STACK_NODES; i++)
        is_up = identify(stack, &stack->nodes[i]);
    for (int i = 0; is_up && i < STACK_SENTINELS; i++)
        is_up = identify(stack, &stack->sentinels[i]);
    return is_up;
}

bool stack_remove(const struct stack *stack) {
    if (stack->name[0] == '\0')
        return true;
    char filter[sizeof "label=" + sizeof stack->label];
    snprintf(filter, sizeof filter, "label=%s", stack->label);
    bool is_removed = for_all_listed(WORDS("docker", "ps", "--all", "--quiet", "--filter", filter),
                                     WORDS("docker", "rm", "--force", "--volumes"), NULL);
    is_removed &= for_all_listed(WORDS("docker", "volume", "ls", "--quiet", "--filter", filter),
                                 WORDS("docker", "volume", "rm"), NULL);
    is_removed &= for_all_listed(WORDS("docker", "network", "ls", "--quiet", "--filter", filter),
                                 WORDS("docker", "network", "rm"), NULL);
    return is_removed;
}

static void describe(const struct container *container, const char *port) {
    struct buffer output = {0};
    bool is_published = program_try(WORDS("docker", "port", container->id, port), &output);
    struct bytes rest = buffer_bytes(&output), address = is_published ? take_line(&rest) : BYTES("nowhere");
    printf("  %-10s %s:%-5s  published at %.*s\n", container->service, container->ip, port,
           BYTES_SHOWN(address));
    buffer_release(&output);
}

void stack_keep(const struct stack *stack) {
    program_run(WORDS("docker", "rm", "--force", stack->client), NULL);
    printf("\nThe stack is still running, on the network %s_default. Its group is \"" STACK_GROUP "\".\n",
           stack->name);
    for (int i = 0; i < STACK_NODES; i++)
        describe(&stack->nodes[i], STACK_NODE_PORT);
    for (int i = 0; i < STACK_SENTINELS; i++)
        describe(&stack->sentinels[i], STACK_SENTINEL_PORT);
    printf("Its password:  docker exec %s cat /password/password\n", stack->sentinels[0].id);
    printf("To remove it:  docker%ccompose -p %s -f '%s' down --volumes\n", stack->has_plugin ? ' ' : '-',
           stack->name, stack->compose_file.text);
}
