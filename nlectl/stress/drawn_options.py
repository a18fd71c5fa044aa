"""The options that a guided campaign draws for its games. This needs no library."""

from random import Random

_BOOLEANS = """acoustics autodescribe autodig autoopen autopickup autoquiver bones cmdassist color
    confirm dark_room eight_bit_tty fixinv force_invmenu goldX help herecmd_menu hilite_pet
    hilite_pile hitpointbar implicit_uncursed legacy lit_corridor lootabc mention_walls menucolors
    menu_objsyms menu_overlay pickup_thrown pushweapon rest_on_space safe_pet showexp showrace
    sortpack sparkle standout time tombstone toptenwin travel use_inverse verbose whatis_menu
    whatis_moveskip altmeta ascii_map clicklook mail null perm_invent silent status_updates
    tiled_map""".split()
_WIZARD_BOOLEANS = "sanity_check travel_debug wizweight menu_tab_sep monpolycontrol".split()
#: Each option's values, between bars.
_COMPOUNDS = {
    "boulder": "0|`",
    "catname": "Tom",
    "disclose": "yi ya yv yg yc yo|+i +a ?v +g +c +o|-i na #v|all|none",
    "dogname": "Rex",
    "fruit": "kiwi|cherries|apple|newt corpse|tin of spinach|3 figs|cursed plum|eyes of newt",
    "horsename": "Ed",
    "menu_headings": "bold|inverse|underline|none",
    "menustyle": "traditional|traditional|traditional|combination|combination|partial|full",
    "msg_window": "single|combination|full|reversed",
    "msghistory": "5|60",
    "packorder": "?!/|%)[",
    "paranoid_confirmation": "all|none|Confirm attack|pray Remove|wand-break Were-change|die quit",
    "pettype": "cat|dog|horse|none|*",
    "pickup_burden": "unencumbered|burdened|stressed|n|overtaxed|l",
    "pickup_types": '$|all|$"=/!?+|)[%',
    "pile_limit": "0|1|3",
    "roguesymset": "RogueIBM|RogueEpyx|RogueWindows",
    "runmode": "teleport|run|walk|crawl",
    "scores": "own|3 top/2 around",
    "sortloot": "full|loot|none",
    "statushilites": "5",
    "suppress_alert": "3.4.3",
    "symset": "DECgraphics|IBMgraphics|plain|curses|NHAccess|Blank|IBMGraphics_2",
    "whatis_coord": "compass|full compass|map|screen|none",
    "windowcolors": "menu white/black message red/blue status red/blue text red/blue",
    "whatis_filter": "none|view|area",
}
#: Options that the terminal's interface accepts and mostly ignores, and rarer spellings.
#: S_pet_override is left out, because with it a look at a pet can hang.
_OTHERS = """align_message:top align_message:left align_status:bottom align_status:right
    altkeyhandler:x font_map:x font_menu:x font_message:x font_status:x font_text:x font_size_map:9
    font_size_menu:9 font_size_message:9 font_size_status:9 font_size_text:9 map_mode:tiles
    map_mode:ascii4x6 map_mode:ascii7x12 map_mode:ascii16x12 map_mode:ascii6x8 map_mode:ascii16x8
    map_mode:ascii8x12 map_mode:ascii12x16 !mouse_support !scroll_amount !scroll_margin !tile_width
    !tile_height !vary_msgcount !msghistory !fruit !whatis_filter map_mode:ascii8x8
    map_mode:fit_to_screen map_mode:ascii10x18 mouse_support:1 mouse_support:0
    player_selection:dialog player_selection:prompt scroll_amount:2 scroll_margin:2 tile_file:x
    tile_height:8 tile_width:8 vary_msgcount:2 statuslines:2 warnings:012345 DECgraphics IBMgraphics
    prayconfirm S_boulder:0 S_pool:~ S_fountain:\\x7b S_ghost:\\070 S_weapon:^A menu_first_page:{
    menu_last_page:} menu_invert_page:& menu_deselect_page:\\m0 travel:true fixinv:no !runmode
    !msg_window !pile_limit !paranoid_confirmation !menustyle !disclose !whatis_coord
    !statushilites""".split()
_STATUS_RULES = {
    "hitpoints": "<50% >=90% =100% <10 >20 up down changed always",
    "power": "<=50% >5 down",
    "experience": "up >50%",
    "experience-level": "up >=50% >10",
    "gold": ">100 changed",
    "armor-class": "<0 >=5",
    "characteristics": "up down",
    "hunger": "hungry satiated changed",
    "carrying-capacity": "burdened stressed",
    "alignment": "lawful chaotic",
    "title": "always Stripling",
    "dungeon-level": "changed",
    "time": ">100",
    "condition": "blind+conf major minor all lev+fly+ride",
}
_STYLES = "red green&bold blue&inverse yellow&underline dim blink normal".split()
#: These change every move of a game, so few games have one.
_RARE = """blind nudist extmenu number_pad number_pad:4 number_pad:3 number_pad:-1 number_pad:1
    number_pad:2""".split()
_MENU_COLORS = [f'menucolor:"{letter}"={style}' for letter in "aeu" for style in _STYLES[:4]]


def draw_options(rng: Random, wizard: bool) -> dict[str, str]:
    """Each option by its name."""
    booleans = rng.sample(_BOOLEANS + _WIZARD_BOOLEANS * wizard, rng.randint(0, 12))
    options = [rng.choice(("", "!")) + name for name in booleans]
    compounds = rng.sample(list(_COMPOUNDS), rng.randint(0, 8))
    options += [f"{name}:{rng.choice(_COMPOUNDS[name].split('|'))}" for name in compounds]
    options += rng.sample(_OTHERS, rng.choice((0, 0, 1, 3)))
    if rng.random() < 0.3:
        options += ["statushilites:5", _draw_status_rules(rng)]
    if rng.random() < 0.2:
        options += ["menucolors", rng.choice(_MENU_COLORS)]
    if rng.random() < 0.1:
        options.append(rng.choice(_RARE))
    if not wizard and rng.random() < 0.6:
        options.append("playmode:explore")
    return {option_name(option): option for option in options}


def _draw_status_rules(rng: Random) -> str:
    fields = rng.sample([field for field in _STATUS_RULES if field != "title"], 2)
    fields += ["title"] * (rng.random() < 0.2)  # its rule takes in the rest of the option
    rules = (f"{f}/{rng.choice(_STATUS_RULES[f].split())}/{rng.choice(_STYLES)}" for f in fields)
    return "hilite_status:" + " ".join(rules)


def option_name(option: str) -> str:
    return option.partition(":")[0].removeprefix("!").removeprefix("no")


def drawn_words() -> frozenset[str]:
    """What lies between the spaces of options with a value. It is no user's, so it is public."""
    compounds = (f"{name}:{v}" for name, values in _COMPOUNDS.items() for v in values.split("|"))
    rules = (
        f"{prefix}{field}/{rule}/{style}"
        for field, listed in _STATUS_RULES.items()
        for rule in listed.split()
        for style in _STYLES
        for prefix in ("", "hilite_status:")
    )
    return frozenset(" ".join([*compounds, *rules, *_MENU_COLORS, *_OTHERS, *_RARE]).split())
