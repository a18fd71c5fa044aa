"""Compiles a game's file: preprocess, fix the argument order, emit IR, rewrite it, optimise."""

from nlectl.artifacts import native
from nlectl.artifacts.profiles import Profile
from nlectl.artifacts.targets import Target
from nlectl.builder import own_source
from nlectl.builder.compiler import WARNINGS, Compiler
from nlectl.builder.passes import edge_flags, new_game
from nlectl.builder.passes.argument_order import fix_argument_order
from nlectl.builder.passes.arithmetic import define_arithmetic
from nlectl.builder.passes.calls import define_calls
from nlectl.builder.passes.debug_locations import locate_globals
from nlectl.builder.passes.inlining import add_copies, copies_source
from nlectl.builder.passes.ir import Module
from nlectl.builder.passes.linkage import relink
from nlectl.builder.passes.loop_budget import add_loop_budget
from nlectl.builder.passes.per_game import make_per_game
from nlectl.builder.passes.placement import Placement
from nlectl.builder.passes.shortcuts import apply_edits
from nlectl.builder.units import Unit
from nlectl.errors import BuildError

#: For all code in the library.
COMMON_FLAGS = (
    *("-std=gnu11", "-fPIC", "-fvisibility=hidden", "-fno-stack-protector"),
    *("-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer"),  # backtraces follow them
    "-fno-optimize-sibling-calls",  # or a function that ends in a call would be missing from one
    *("-gdwarf-4", "-fdebug-compilation-dir=."),
    "-fdebug-info-for-profiling",  # names every function, for the line table
)

#: These give one meaning, on every target, to what C leaves open and NetHack relies on.
#: Run the parity corpus after any change: with -fno-finite-loops and no noundef analysis, LLVM
#: 20 to 22 drop a loop's exit in selection_do_grow.
GAME_FLAGS = (
    *("-fsigned-char", "-fwrapv", "-fno-strict-aliasing", "-ffp-contract=off"),
    *("-fno-delete-null-pointer-checks", "-ftrivial-auto-var-init=zero"),
)

_SAMPLES = "native/samples.txt"  # from bench/sampling.py
_FOR_SPEED = (
    "-ffunction-sections",  # so that the linker can put hot functions that call each other together
    "-fsample-profile-use-profi",  # infers the counts of the blocks that the samples leave out
)


class GameCompiler:
    """Takes the code that runs in a game's block through objects/NAME.i and NAME.ll to NAME.o."""

    def __init__(
        self, compiler: Compiler, target: Target, profile: Profile, own: own_source.OwnSource | None
    ) -> None:
        self._compiler = compiler
        self._folder = compiler.folder
        self._target = target
        self._profile = profile
        self._is_pinned = own is None
        self._block = native.block_layout()
        self._flags = ("-target", target.llvm_triple, *COMMON_FLAGS, *profile.flags)
        self._source_macro = f"-DOWN_SOURCE={own is not None:d}"
        self._samples = [_SAMPLES] if profile.is_optimised else []
        self._flags += tuple(f"-fprofile-sample-use={path}" for path in self._samples)
        if profile.is_optimised and not profile.marks_edges:
            self._flags += _FOR_SPEED
        self._copies = self._inline_copies() if profile.takes_shortcuts else None

    def translate(self, unit: Unit) -> Module:
        try:
            return self._translate(unit)
        except BuildError:
            # If it is the source that is wrong, say so of the text as it was written.
            flags = (*unit.preprocessor_flags, self._source_macro, "-w")
            self._compiler.check("clang", flags, unit.path, unit.name)
            raise

    def pinned_version(self, unit: Unit, module: Module) -> Module:
        """The module as it was before a user's edits, for the variables that it had."""
        name, path = f"pinned_{unit.name}", unit.path.replace("nethack", own_source.PINNED, 1)
        if unit.is_added:
            return Module(unit.name, "")
        if not unit.is_nethacks or not (self._folder / path).exists():
            return module
        try:
            flags = (*unit.preprocessor_flags, self._source_macro)
            source = self._compiler.preprocess("clang", flags, path, name)
            ir = f"preprocessed/{name}.ll"
            self._compiler.run_passes(
                lambda: self._emit_ir(source, ir), [source, *self._samples], self._flags, [ir]
            )
        except BuildError:  # it does not fit the user's headers
            return module
        return relink(Module(unit.name, (self._folder / ir).read_text("utf-8")), False)

    def _translate(self, unit: Unit) -> Module:
        source, ir = self._rewrite_source(unit), f"objects/{unit.name}.ll"

        def step() -> None:
            self._emit_ir(source, ir, self._profile.checks)
            module = relink(self._read(unit.name), self._profile.takes_shortcuts)
            module = add_loop_budget(module, self._block, self._profile.takes_shortcuts)
            module = define_calls(define_arithmetic(module, self._is_pinned))
            (self._folder / ir).write_text(module.text, "utf-8")

        settings = self._flags, self._profile, self._block, self._is_pinned
        self._compiler.run_passes(step, [source, *self._samples], settings, [ir])
        return self._read(unit.name)

    def compile(self, module: Module, placement: Placement) -> str:
        # The only part of the whole program's layout that this object depends on.
        offsets = placement.offsets_used_by(module)
        final, result = f"objects/{module.name}.final.ll", f"objects/{module.name}.o"

        def step() -> None:
            ir = make_per_game(module, offsets, self._block)
            if self._profile.describes_variables:
                ir = locate_globals(ir, offsets, self._block["BLOCK_SIZE"], self._target.processor)
            (self._folder / final).write_text(ir, "utf-8")
            if self._profile.marks_edges:
                self._compile_marking_edges(module.name, final, result)
                return
            # Cached in its own right, so an edit to a pass optimises only the IR that it changes.
            self._compiler.compile("clang", self._flags, final, result, self._samples)

        reads = [f"objects/{module.name}.ll", *self._samples]
        settings = self._flags, self._profile, self._block, offsets
        self._compiler.run_passes(step, reads, settings, [result])
        return result

    def _compile_marking_edges(self, name: str, source: str, result: str) -> None:
        optimised = f"objects/{name}.marked.ll"
        flags = (*self._flags, *edge_flags.COMPILER_FLAGS, "-S", "-emit-llvm")
        self._compiler.compile("clang", flags, source, optimised, self._samples)
        path = self._folder / optimised
        marked = edge_flags.counters_to_flags(Module(name, path.read_text("utf-8")))
        path.write_text(marked.text, "utf-8")
        flags = (*self._flags, "-Xclang", "-disable-llvm-passes")
        self._compiler.compile("clang", flags, optimised, result, self._samples)

    def compile_tables(self) -> str:
        """native/tables.c reads NetHack's headers, but runs outside any game."""
        source = self._rewrite_source(Unit("tables", "native/tables.c", is_ours=True))
        ir, samples = "objects/tables.ll", self._samples
        self._compiler.run_passes(
            lambda: self._emit_ir(source, ir), [source, *samples], self._flags, [ir]
        )
        return self._compiler.compile("clang", self._flags, ir, "objects/tables.o", samples)

    def _inline_copies(self) -> bytes:
        path = "objects/inline_copies.c"
        source = copies_source(lambda name: (self._folder / name).read_text("latin-1"))
        (self._folder / path).write_text(source, "latin-1")
        return self._preprocess(Unit("inline_copies", path))

    def _preprocess(self, unit: Unit) -> bytes:
        flags = (*unit.preprocessor_flags, self._source_macro)
        warnings = WARNINGS if unit.is_ours else ()
        path = self._compiler.preprocess("clang", flags, unit.path, unit.name, warnings)
        return (self._folder / path).read_bytes()

    def _rewrite_source(self, unit: Unit) -> str:
        """Preprocess a file and run the passes over C. The result is the same for every target."""
        text, result = self._preprocess(unit), f"objects/{unit.name}.i"
        path, is_nethacks = self._folder / result, unit.is_nethacks
        if self._copies is not None and is_nethacks:
            text = apply_edits(text, unit.name)
        if self._copies is not None:
            text = new_game.apply_edits(text, unit.name)
        if self._copies is not None and (is_nethacks or "/shortcuts/" in unit.path):
            text = add_copies(text, unit.name, self._copies)
        path.write_bytes(text)
        if is_nethacks:
            self._compiler.run_passes(
                lambda: path.write_bytes(fix_argument_order(text, unit.path)),
                reads=[result],
                settings="argument order",
                writes=[result],
            )
        return result

    def _emit_ir(self, source: str, result: str, checks: tuple[str, ...] = ()) -> None:
        self._compiler.toolchain.zig(
            "clang",
            *(*self._flags, "-w", *checks, *GAME_FLAGS),
            *("-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", source, "-o", result),
        )

    def _read(self, name: str) -> Module:
        return Module(name, (self._folder / f"objects/{name}.ll").read_text("utf-8"))
