"""What a column's name suggests about it. Each pattern is for the whole of `words_of(name)`."""

import re

from dtengine.tables.spelling import FULL_WIDTH


def words_of(name: object) -> str:
    """In lower case, with one space between them: "Cust_Num" and "CustNum" are "cust num"."""
    text = str(name).translate(FULL_WIDTH).replace("№", "#").replace("#", " # ")
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[^A-Z])(?=ID$)", " ", text)
    return " ".join(re.findall(r"[^\W_]+|#", text.lower()))


def _any(words: str) -> str:
    return f"({'|'.join(words.split())})"


# What has an id, for names that run their words together, such as "custno".
_THINGS = _any(
    "user customer cust client patient student stu order sample emp employee staff member acct "
    "account acc case person subject subj respondent resp record rec row item product prod loan "
    "policy invoice ticket transaction txn trans claim household hh obs serial seq roll unique"
)
_ID_WORDS = _any("id uuid guid no nr nbr num number code key ref pk ident identifier #")
# Names that can only be ids, so that they are ids even where each has several rows.
SURE_ID = re.compile(rf"(.* )?{_THINGS}?(id|uuid|guid) ?({_ID_WORDS}|\d)?|[cprstu]id|.*(学号|工号)")
ID = re.compile(
    rf"{SURE_ID.pattern}|(.* )?({_THINGS}?{_ID_WORDS}|phone|ssn|mrn)|id .*|\w+(nummer|[^aeiou]nr)"
    r"|index|idx|row|rownames|serial|seqn?|obs|unnamed 0"
    r"|.*(编号|編號|序号|序號|學號|单号|账号|卡号|证号|考号|号码|编码|代码|手机号|流水号|住院号)"
)
# What an exercise calls the column that numbers or names its rows.
ONE_ROW = re.compile(
    rf"{_THINGS}|instance|example|observation|point|applicant|animal"
    r"|样本|样例|实例|示例|记录|学生|客户|顾客|用户|患者|名称|名字"
)
# Whole numbers under such a name may all differ without being ids.
AMOUNT_WORDS = _any(
    "price cost costs charges? fare sales revenue profit income salary wages? amount value total "
    "score spend balance population count"
)
MEASURED = re.compile(
    rf"(.* )?({AMOUNT_WORDS}|date|day|week|year|time|timestamp)( .*)?"
    r"|.*(价|额|收入|工资|日期|时间|数)"
)

# "Churn (Y/N)" and "fraud_flag" name the same thing as "churn" and "fraud".
_YES_OR_NO = r"( (flag|flg|ind|indicator|status|yn|y n|yes no|0 1|1 0))?"
_SURE_OUTCOMES = _any("survived churn(ed)? fraud attrition defaulted")
# The surest first: "class" may be a passenger's, beside "survived".
TARGETS = (
    re.compile(
        rf"(\w+ )?(target|label|outcome)( variable)?|y|(is )?{_SURE_OUTCOMES}{_YES_OR_NO}"
        r"|目标|标签|標籤"
    ),
    re.compile(
        r"class(es)?|class name|diagnosis|response|result|klasse|classe|clase|类别|類別|分类|结果"
    ),
)
_OUTCOMES = _any(
    r"churn\w* attrit\w* fraud\w* default\w* delinquent bankrupt\w* convert(ed)? conversion "
    r"approv(ed|al) accepted rejected declined admit(ted)? readmi\w+ surviv\w+ died dead death "
    r"deceased mortality relapsed? recurrence stroke disease exited left quit resigned terminated "
    r"turnover cancell?(ed|ation)? retained renew(ed|al)? purchased bought buys? clicked "
    r"respon(ded|se) subscribed deposit pass(ed)? fail(ed|ure)? success(ful)? won hired promoted "
    r"dropout spam defect(ive)? repaid returned"
)
# For a column of two values. "Previous default" and "Heart disease history" are known beforehand.
OUTCOME = re.compile(
    rf"(?!(.* )?(prev|previous(ly)?|prior|past|last|history|ever|family|file)\b)"
    rf"((.* )?{_OUTCOMES}( .*)?|(loan |application )?status)"
    r"|(?!.*(历史|曾|既往|上次)).*(流失|违约|離職|离职|欺诈|逾期|购买|转化|通过|批准|录取|续费|复发|死亡).*"
)
EVENT = re.compile(rf"((is|was|has) )?\w{{2,}}[^e\W]ed{_YES_OR_NO}|.* flag|是否.*")
# What describes a row, and is seldom what anyone predicts.
DESCRIPTION = re.compile(
    r"(.* )?"
    + _any(
        "branch region city town state country county district area zone location site store "
        "office department dept team division manager agent rep owner channel source month "
        "weekday quarter year sex gender male female married (un)?employed retired furnished"
    )
    + r"( name| code)?|.*(地区|区域|城市|省份|部门|门店|分行|支行|网点|渠道|性别|月份|已婚)"
)
# What people do predict, if it comes last.
PREDICTED = re.compile(
    rf"(.* )?({AMOUNT_WORDS}|species|variety|type|kind|category|grade|quality|rating|risk|level)"
)
# Under such a name, text with many different values identifies people.
PERSONAL = re.compile(
    r"((full|first|last|given|family|sur|user|customer|client|patient|student|employee) ?)?name"
    r"|(.* )?(e ?mail|address)|.*(姓名|邮箱|地址)"
)
COORDINATE = re.compile(r"(.* )?(latitude|longitude|lat|lon|lng)|经度|纬度")
ASIDE = re.compile(r"notes?|comments?|remarks?|description|fold|split|.* id|备注|说明")
