from tidymod.translation.registry import RULES
from tidymod.translation.rule_loading import RULE_PRECEDENCE, load_rules


def test_modules_that_share_a_function_have_a_precedence():
    load_rules()
    modules_by_function = {name: {rule.module for rule in rules} for name, rules in RULES.items()}
    unranked_modules = {
        name: modules - set(RULE_PRECEDENCE)
        for name, modules in modules_by_function.items()
        if len(modules) > 1 and not modules <= set(RULE_PRECEDENCE)
    }
    assert unranked_modules == {}
