# @package model
screen: 6
hidden: 4
space: {screen: null, hidden: null}
