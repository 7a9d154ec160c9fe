"""Names for the fields that no store declares: usual ones, foreign ones and random ones."""

import string

# Usual names before the bar, and those of other languages after it.
_NAMES = {
    "id": "memory_id uuid pk | kennung identifiant 编号",
    "text": "text content body text content fact page_content | inhalt texto contenu 内容 текст",
    "user": "user_id user_id userId user owner uid customer_id | benutzer usuario propriétaire 用户 владелец",
    "agent": "agent_id agent_id agentId agent assistant bot | helfer agente 助手 помощник",
    "created": "created_at created_at createdAt timestamp added | erstellt creado 创建时间",
    "updated": "updated_at updatedAt modified | geändert modifié 更新时间",
    "expires": "expires_at expiry valid_until | ablauf caduca 过期",
    "topic": "topic category kind subject | thema categoría 主题",
    "note": "note context summary title | notiz remarque 备注",
    "release": "version app_version build | fassung versión 版本",
    "count": "count hits access_count turn | anzahl veces 次数",
    "serial": "message_ref snowflake trace | laufnummer numéro 流水号",
    "weight": "weight confidence score priority | gewicht peso 权重",
    "amount": "amount price budget | betrag importe 金额",
    "seen": "last_seen accessed_at lastUsed | gesehen visto 访问时间",
    "due": "due remind_at event_time | fällig échéance 截止",
    "pinned": "pinned starred is_favorite | angeheftet fijado 置顶",
    "checked": "verified active confirmed | geprüft vérifié 已核实",
    "source": "source channel app | quelle fuente 来源",
    "tags": "tags labels keywords | schlagworte etiquetas 标签",
    "layer": "memory_type tier | schicht capa",
    "salience": "salience relevance | bedeutung saillance",
    "origin": "origin provenance | herkunft origen",
    "old id": "legacy_id old_id source_id original_id | alte_kennung id_antiguo 旧编号",
    "copy": "raw original backup legacy_value | kopie copia 副本",
}
STYLES = ("usual", "usual", "usual", "foreign", "random", "mixed")


def random_name(dice):
    """The digit keeps it from being a word, or a name of any list."""
    letters = dice.choices(string.ascii_lowercase, k=dice.randint(4, 8))
    return f"{''.join(letters)}{dice.randrange(10)}"


def a_name(dice, role, style):
    """No two roles share a name, since a name that both sides have must mean one thing."""
    style = dice.choice(STYLES[:-1]) if style == "mixed" else style
    if style == "random":
        return random_name(dice)
    return dice.choice(_NAMES[role].split("|")[style == "foreign"].split())
